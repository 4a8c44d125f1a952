"""How the command and the MCP tools title the lists in a reply about a symbol or a change."""

from collections.abc import Mapping
from typing import Any

SYMBOL_LISTS = {
    "callers": "Called by",
    "possible_callers": "Possibly called by",
    "implementations": "Implemented by",
    "referrers": "Referred to by",
    "possible_referrers": "Possibly referred to by",
    "calls": "Calls",
    "possible_calls": "Possibly calls",
    "mentions": "Mentioned in",
}
IMPACT_LISTS = {
    "changed": "Changed",
    "notes": "The team's notes",
    "callers": "Used by",
    "possible_callers": "Possibly used by",
    "implementations": "Implemented by",
    "tests": "Tests to run",
}
# Why a use is only possible, by its `how`.
DOUBTS = {
    "dispatch": "by dispatch",
    "name": "by name only",
    "member": "by name only",
    "callback": "as a callback",
    "implicit": "by the language or a library",
    "module": "by its file",
}


def about_affected(row: Mapping[str, Any]) -> str:
    """Why a row is in the reply of `impact`."""
    if not row.get("depth"):
        return str(row.get("change") or "")
    doubt = f", {DOUBTS[row['how']]}" if row["how"] in DOUBTS else ""
    return f"depth {row['depth']}, uses {row['via']}{doubt}"


def path_of(reply: Mapping[str, Any], row: Mapping[str, Any]) -> str:
    """The row's path, preceded by its repository if that is not the one that the reply is about."""
    return str(row["file"]) if row.get("repo", reply["repo"]) == reply["repo"] else f"[{row['repo']}] {row['file']}"


def uncommitted(row: Mapping[str, Any], before: str = " ") -> str:
    """The mark that follows the path of a row from uncommitted files."""
    return f"{before}(uncommitted)" if row.get("uncommitted") else ""


def searched(reply: Mapping[str, Any]) -> str:
    """The repository and commit that a reply is about, and how many others."""
    count = len(reply.get("commit_by_repo", ()))
    if not reply["repo"]:
        return f"{count:,} {'repository' if count == 1 else 'repositories'}"
    return f"{reply['repo']} at {reply['commit'][:12]}" + f" and {count - 1:,} more" * (count > 1)


def lifetime(row: Mapping[str, Any]) -> str:
    """When a line that grep found in history was added, and removed if that is known."""
    removal = f", removed by {row['removed_by'][:12]}" if row.get("removed_by") else ""
    return f"gone; first in {row['commit'][:12]}{removal}"

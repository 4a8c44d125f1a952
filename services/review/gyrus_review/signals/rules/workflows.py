"""Continuous integration, which holds a project's secrets and publishes its releases."""

import re
from collections.abc import Iterator

from gyrus_review.signals.edits import Edit
from gyrus_review.signals.matches import (
    FAINT,
    FAIR,
    GRAVE,
    STRONG,
    WEAK,
    PatternRule,
    Rule,
    RuleMatch,
    any_of,
    found,
    pattern_matches_in,
)
from gyrus_review.signals.zones import Zone

_STRANGERS_CODE = Rule(
    "ci-runs-strangers-code", GRAVE, "A workflow that holds secrets checks out a pull request's code."
)
_NEW_SECRET = Rule("ci-secret", WEAK, "A workflow uses a secret that it did not use before (`{}`).")
_NEW_ACTION = Rule("ci-action", FAINT, "A workflow runs an action that it did not run before (`{}`).")
_OTHER_OWNER = Rule("ci-action-source", STRONG, "An action keeps its name but comes from another owner (`{}`).")
_UNPINNED = Rule("ci-action-source", WEAK, "An action that was pinned to a commit now follows a name (`{}`).")
_INJECTION = Rule("ci-injection", STRONG, "Text that a stranger chooses is pasted into a workflow's script (`{}`).")

_PRIVILEGED = any_of(r"\b(?:pull_request_target|workflow_run|issue_comment)\b(?!\.)")
_THEIR_CODE = any_of(r"^ref: [^\n]{0,40}?(?:\.head[._](?:sha|ref|branch)|head_ref|refs/pull/)|gh pr checkout")
_SECRET = any_of(r"\bsecrets\.(?!GITHUB_TOKEN)\w++")
_ACTION = any_of(r"(?<=uses: )['\"]?[\w.-]++/[\w./-]++@[\w.-]++")
_THEIR_TEXT = any_of(
    r"\$\{\{ ?github\.(?:head_ref|event\.[\w.]{0,60}?(?:title|body|message|head\.ref|head_branch|label|email))\b"
)
_PLAIN_VALUE = re.compile(r"(?:- )?(?!run:|script:)[\w-]++: ")  # passing it through `env` is the safe way

_SIGNS = (
    PatternRule(Rule("ci-trigger", FAIR, "Strangers can now start a workflow that holds secrets (`{}`)."), _PRIVILEGED),
    PatternRule(
        Rule(
            "ci-dumps-secrets",
            GRAVE,
            "A workflow reads all secrets at once, or encodes one past the log's mask (`{}`).",
        ),
        any_of(
            r"(?i:tojson)\( ?secrets ?\)|secrets\.\w++[^\n]{0,80}?\| ?(?:base64(?! -d| --decode)|rev|xxd)\b"
            r"|Runner\.Worker"
        ),
    ),
    PatternRule(
        Rule("ci-permissions", WEAK, "A workflow gains rights, or a machine that outlives it (`{}`)."),
        any_of(r"\bwrite-all\b|^(?:contents|packages|actions|id-token): write|\bself-hosted\b|^secrets: inherit"),
    ),
    PatternRule(
        Rule("check-disabled", WEAK, "A step may now fail, or is never run (`{}`)."),
        any_of(r"^(?:continue-on-error|allow_failure): true|^(?:- )?if: (?:\$\{\{ )?false"),
    ),
)


def workflows(edit: Edit) -> Iterator[RuleMatch]:
    if edit.zone != Zone.CI or not edit.added:
        return
    yield from pattern_matches_in(edit, _SIGNS)
    yield from found(_INJECTION, edit, (h for h in edit.gained(_THEIR_TEXT) if not _PLAIN_VALUE.match(h.row.code)))
    known = set(_SECRET.findall(edit.old_code))
    yield from found(_NEW_SECRET, edit, (hit for hit in edit.gained(_SECRET) if hit.text not in known))
    whole = "\n".join(line.strip() for line in edit.new_code.split("\n"))
    if _PRIVILEGED.search(whole) and _THEIR_CODE.search(whole):
        yield from found(_STRANGERS_CODE, edit, edit.gained(_PRIVILEGED) + edit.gained(_THEIR_CODE))
    yield from _actions(edit)


def _actions(edit: Edit) -> Iterator[RuleMatch]:
    known = {_parts(action)[0] for action in _ACTION.findall(edit.old_code)}
    gone = dict(_parts(hit.text) for hit in edit.removed.hits(_ACTION))
    gone_names = {action.partition("/")[2] for action in gone}
    for hit in edit.gained(_ACTION):
        action, revision = _parts(hit.text)
        if action not in known:
            rule = _OTHER_OWNER if action.partition("/")[2] in gone_names else _NEW_ACTION
            yield RuleMatch(rule, edit, hit.row, action)
        elif len(gone.get(action, "")) == 40 != len(revision):
            yield RuleMatch(_UNPINNED, edit, hit.row, action)


def _parts(use: str) -> tuple[str, str]:
    action, _, revision = use.lstrip("'\"").partition("@")
    return action, revision

"""Keys, members and the audit log."""

from typing import Any

import typer

from gyrus_cli.render.columns import show_columns
from gyrus_cli.render.text import dollars, note, styled

Json = dict[str, Any]

NAMES_SHOWN = 50  # a forge may grant thousands of repositories, and --json has them all


def minute(moment: str | None) -> str:
    return moment[:16].replace("T", " ") if moment else "never"


def show_me(me: Json) -> None:
    if not (key := me["key"]):
        typer.echo(styled(f"Operator {me['member']}: manages tenants, quotas and pools, and reads no content."))
        return
    typer.echo(styled(f"{me['member']} in tenant {me['tenant']}, with key {key['id']}: {_terms(key)}"))
    typer.echo(f"The tenant may have {quotas(me['quotas'])}.")


def quotas(tenant: Json) -> str:
    spend = "" if tenant["monthly_cap"] is None else f", {dollars(tenant['monthly_cap'])} a month for models"
    return (
        f"{tenant['max_repos']:,} repositories, {tenant['max_keys']:,} keys{spend}, "
        f"{tenant['requests_per_minute']:,} requests a minute and {tenant['requests_per_day']:,} a day"
    )


def show_new_key(key: Json) -> None:
    """The key alone goes to standard output, for `$(...)`."""
    note(f"Key {key['id']} of {key['member']} ({_terms(key)}) is shown this once:")
    typer.echo(key["key"])


def show_keys(keys: list[Json]) -> None:
    rows = (
        (key["id"], f"{key['prefix'] or ''}…", key["member"], key["label"], minute(key["last_used_at"]), _terms(key))
        for key in keys
    )
    show_columns(("id", "key", "member", "label", "last used (UTC)", "may"), rows)


def show_members(page: Json) -> None:
    rows = (
        (each["name"], "removed" if each["removed_at"] else each["keys"], minute(each["last_used_at"]))
        for each in page["members"]
    )
    show_columns(("member", "keys", "last used (UTC)"), rows)


def show_admissions(admissions: list[Json]) -> None:
    if not admissions:
        note("No domain or group is admitted, so nobody can sign in.")
        return
    withdrawn = "nothing: the operator has withdrawn it"
    rows = (
        (each["id"], each["kind"], each["value"], _rights(each) if each["is_allowed"] else withdrawn)
        for each in admissions
    )
    show_columns(("id", "kind", "name", "may"), rows)


def show_audit(page: Json) -> None:
    if not page["entries"]:
        note("No entry matches.")
        return
    rows = (
        (entry["at"][:19].replace("T", " "), entry["member"], entry["key_id"] or "", entry["status"], _asked(entry))
        for entry in page["entries"]
    )
    show_columns(("time (UTC)", "who", "key", "status", "what"), rows)
    if page["next"]:
        note(f"There are older entries: add --before {page['next']}.")


def _asked(entry: Json) -> str:
    action, fields = entry["action"], []
    for name, value in entry["asked"].items():
        if f"{{{name}}}" in action:
            action = action.replace(f"{{{name}}}", value)
        elif name != "repos":
            fields.append(f"{name}={value!r}" if " " in value else f"{name}={value}")
    tool = [f"(tool {entry['tool']})"] if entry["tool"] else []
    repos = ", ".join(entry["repos"]) or {"null": "every repository", "[]": "none"}.get(entry["asked"].get("repos"))
    return " ".join([action, *tool, *([f"[{repos}]"] if repos else []), *fields])


def _rights(holder: Json) -> str:
    if (names := holder["repos"]) is None:
        return f"{holder['role']} on every repository"
    rest = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return f"{holder['role']} on {', '.join(names[:NAMES_SHOWN]) or 'no repository'}{rest}"


def _terms(key: Json) -> str:
    terms = [_rights(key) if key["state"] == "active" else f"nothing: {key['state']}"]
    if key["expires_at"]:
        terms.append(f"until {minute(key['expires_at'])}")
    if key["monthly_cap"] is not None:
        terms.append(f"{dollars(key['monthly_cap'])} a month")
    if key["requests_per_minute"]:
        terms.append(f"{key['requests_per_minute']:,} requests a minute")
    return "; ".join(terms)

"""Rights from the forge."""

import typer

from gyrus_cli.render.access import minute
from gyrus_cli.render.columns import show_columns
from gyrus_cli.render.text import count, note, styled
from gyrus_shared.rest import Json

_STATES = {
    "off": "admissions decide which members see its repositories. --on lets the forge decide.",
    "unread": "its rights are not read yet, so its repositories are closed to members who sign in.",
    "current": "the forge decides which members see its repositories.",
    "expired": "its rights are too old, so its repositories are closed to members who sign in.",
}


def show_rights(rights: Json) -> None:
    typer.echo(styled(f"{rights['organisation']}: {_STATES[rights['state']]}"))
    lists = rights["collaborators"]
    if rights["read_at"]:
        read = f"read {minute(rights['read_at'])} UTC in {count(rights['requests'], 'request')}"
        typer.echo(f"  teams: {read}, relied on until {minute(rights['valid_until'])}")
        oldest = f", the oldest {minute(lists['oldest_read_at'])} UTC" if lists["oldest_read_at"] else ""
        typer.echo(f"  collaborators: {lists['total'] - lists['unread']:,} of {lists['total']:,} lists read{oldest}")
    if rights["is_reading"]:
        typer.echo("  a reading is under way")
    if rights["error"]:
        typer.echo(styled(f"  the last reading failed: {rights['error']}", fg="red"))
    if lists["failed"]:
        typer.echo(styled(f"  {count(lists['failed'], 'list')} failed: {lists['error']}", fg="red"))
    if rights["unlinked_members"]:
        typer.echo(f"  {count(rights['unlinked_members'], 'member')} must still link an account, at /sign-in/link")


def show_member_repos(page: Json) -> None:
    note(f"{page['member']} is {' and '.join(page['accounts'])}, and sees {count(page['total'], 'repo')}.")
    if page["notice"]:
        note(page["notice"])
    if page["repos"]:
        show_columns(("repository", "why"), ((repo["name"], ", ".join(repo["reasons"])) for repo in page["repos"]))

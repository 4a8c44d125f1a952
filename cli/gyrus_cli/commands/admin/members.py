"""`gyrus admin member`."""

from typing import Annotated

import typer

from gyrus_cli.commands.admin import values
from gyrus_cli.commands.admin.keys import Force
from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson
from gyrus_cli.render import access as render
from gyrus_cli.render.text import note, show

member = values.group("member", "List and remove this tenant's members. Their first key adds one.")

MemberName = Annotated[str, typer.Argument(metavar="NAME", help="As `gyrus admin member list` shows it.")]


@member.command("list")
def list_members(as_json: AsJson = False) -> None:
    """List the members."""
    show(connect().every_page("/api/members", "members"), render.show_members, as_json=as_json)


@member.command("repos")
def member_repos(name: MemberName, as_json: AsJson = False) -> None:
    """Show what a member who signs in can see, and why."""
    from gyrus_cli.render.rights import show_member_repos
    from gyrus_shared.rest import segment

    show(connect().every_page(f"/api/members/{segment(name)}/repos", "repos"), show_member_repos, as_json=as_json)


@member.command("remove")
def remove_member(name: MemberName, force: Force = False, as_json: AsJson = False) -> None:
    """Revoke all of a member's keys. The notes that they shared stay."""
    from gyrus_shared.rest import segment

    reply = connect().delete(f"/api/members/{segment(name)}", {"force": force or None})
    show(reply, lambda _: note(f"{name} is removed, and their keys are revoked."), as_json=as_json)

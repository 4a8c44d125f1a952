"""Rights from the forge."""

from typing import Annotated

from fastapi import APIRouter, Query

from gyrus_gateway.access import MayManage
from gyrus_gateway.identity import forge_rights
from gyrus_shared.messages.access import Paging
from gyrus_shared.messages.calls import Name
from gyrus_shared.messages.rights import MemberRepos, OrganisationRights

router = APIRouter(tags=["access"])


@router.get("/organisations/{name}/rights")
def organisation_rights(caller: MayManage, name: Name) -> OrganisationRights:
    """Whether its forge decides who sees its repositories, and how the last reading went."""
    return forge_rights.organisation_rights(caller, name)


@router.post("/organisations/{name}/rights", status_code=202)
def switch_rights_on(caller: MayManage, name: Name) -> OrganisationRights:
    """Let its forge alone decide which signed-in members see its repositories; or, if it does, read it again.

    They are closed to those members until the first reading has ended.
    """
    return forge_rights.switch_on(caller, name)


@router.delete("/organisations/{name}/rights")
def switch_rights_off(caller: MayManage, name: Name) -> OrganisationRights:
    """Admissions decide again, at once."""
    return forge_rights.switch_off(caller, name)


@router.get("/members/{member}/repos")
def member_repos(caller: MayManage, member: Name, page: Annotated[Paging, Query()]) -> MemberRepos:
    """What a member who signs in can see, and why."""
    return forge_rights.member_repos(caller, member, page)

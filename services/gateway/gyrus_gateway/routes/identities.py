"""Whom a tenant admits, and a member's own identities and authorized programs."""

from typing import Annotated

from fastapi import APIRouter, Path

from gyrus_gateway.access import Authenticated, MayManage
from gyrus_gateway.identity import admissions, people
from gyrus_gateway.oauth import tokens
from gyrus_shared.messages import sign_in

router = APIRouter(tags=["access"])

Id = Annotated[int, Path(ge=1, le=2**31 - 1)]


@router.get("/admissions")
def list_admissions(caller: MayManage) -> sign_in.Admissions:
    return admissions.list_admissions(caller)


@router.post("/admissions")
def set_admission(caller: MayManage, request: sign_in.AdmissionRequest) -> sign_in.Admission:
    """Let the people of a domain or a group sign in. Members' rights change at once."""
    return admissions.set_admission(caller, request)


@router.delete("/admissions/{admission_id}")
def remove_admission(caller: MayManage, admission_id: Id) -> sign_in.Admission:
    """Members whom nothing else admits lose access at once, and so do their keys."""
    return admissions.remove_admission(caller, admission_id)


@router.get("/identities")
def list_identities(caller: Authenticated) -> sign_in.Identities:
    """The caller's own."""
    return sign_in.Identities(identities=people.list_identities(caller))


@router.get("/authorizations")
def list_authorizations(caller: Authenticated) -> sign_in.Authorizations:
    """The programs that act for the caller."""
    return sign_in.Authorizations(authorizations=tokens.list_authorizations(caller))


@router.delete("/authorizations/{authorization_id}")
def revoke_authorization(caller: Authenticated, authorization_id: Id) -> sign_in.Authorization:
    """Stop one of those programs at once."""
    return tokens.revoke_own(caller, authorization_id)

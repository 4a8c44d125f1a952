"""The one route that takes any key, a tenant's or an operator's."""

from fastapi import APIRouter

from gyrus_gateway.access import AnyKey
from gyrus_gateway.tenancy.holders import Operator
from gyrus_gateway.tenancy.keyring import who_am_i
from gyrus_shared.messages.access import Me

router = APIRouter(tags=["access"])


@router.get("/me")
def me(holder: AnyKey) -> Me:
    """Whose key this is, what it may do, and its tenant's quotas."""
    return Me(member=holder.name, role="operator") if isinstance(holder, Operator) else who_am_i(holder.caller)

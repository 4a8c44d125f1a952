"""What models have cost."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query

from gyrus_gateway.access import Authenticated
from gyrus_gateway.tenancy.spending import monthly_usage
from gyrus_shared.errors import InvalidRequest
from gyrus_shared.messages.usage import Usage
from gyrus_shared.providers.usage import this_month

router = APIRouter(tags=["providers"])


@router.get("/usage")
def usage(
    caller: Authenticated, month: Annotated[str | None, Query(description="YYYY-MM, in UTC. Default: this one.")] = None
) -> Usage:
    """The tenant's calls, tokens and cost by key and model, and the caps that apply to this key."""
    try:
        first_day = date.fromisoformat(f"{month}-01") if month else this_month()
    except ValueError:
        raise InvalidRequest("`month` must look like 2026-05.") from None
    return monthly_usage(caller, first_day)

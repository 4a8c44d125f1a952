"""Which providers are in use, what each is sent, and whether it works."""

import asyncio

from fastapi import APIRouter

from gyrus_gateway.access import Authenticated
from gyrus_gateway.dispatch import dispatch
from gyrus_shared.errors import GyrusError
from gyrus_shared.messages.calls import Call, Caller
from gyrus_shared.messages.checks import (
    CHECK_EMBEDDER,
    CHECK_JUDGE,
    CHECK_WRITER,
    Checked,
    CheckRequest,
    ProviderCheck,
    ProviderChecks,
)
from gyrus_shared.messages.usage import Providers, ProviderStatus
from gyrus_shared.providers import ModelRole, providers

router = APIRouter(tags=["providers"])

RECEIVES: dict[ModelRole, str] = {
    "judge": "questions, and the code and commit messages that may answer them",
    "writer": "questions, and their evidence: code, diffs, paths, commit messages and authors' names",
    "embedder": "questions, and all indexed text",
}

# Each is answered by the service that holds the key.
CHECKS: dict[ModelRole, Call[CheckRequest, Checked]] = {
    "judge": CHECK_JUDGE,
    "writer": CHECK_WRITER,
    "embedder": CHECK_EMBEDDER,
}


@router.get("/providers")
async def list_providers() -> Providers:
    """What leaves this server. With an empty list, nothing does."""
    return Providers(
        providers=[
            ProviderStatus(
                role=each.role,
                name=each.name,
                model=each.model,
                host=each.host,
                on_this_machine=each.on_this_machine,
                receives=RECEIVES[each.role],
                input_price=each.input_price if each.priced else None,
                output_price=each.output_price if each.priced else None,
            )
            for each in providers()
        ]
    )


@router.post("/providers/check")
async def check_providers(caller: Authenticated) -> ProviderChecks:
    """Sends each provider a tiny request that holds nothing of any repository. It counts as usage."""
    return ProviderChecks(checks=await asyncio.gather(*(_check(caller, each.role) for each in providers())))


async def _check(caller: Caller, role: ModelRole) -> ProviderCheck:
    try:
        return ProviderCheck(role=role, **dict(await dispatch(CHECKS[role], caller, CheckRequest())))
    except GyrusError as error:
        return ProviderCheck(role=role, ok=False, detail=str(error))

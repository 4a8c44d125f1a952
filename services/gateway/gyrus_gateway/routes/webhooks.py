"""Signed cues from a forge. They carry no API key."""

import json
import re
import secrets
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Literal
from urllib.parse import parse_qs

from fastapi import APIRouter, Path, Request
from fastapi.concurrency import run_in_threadpool
from prometheus_client import Counter
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from gyrus_gateway.problems import Problem
from gyrus_gateway.signatures import SignatureCheck, offers_proof
from gyrus_gateway.webhooks import Hook, find_hook, take_delivery, take_news_of_rights, take_pull_request
from gyrus_shared.errors import BadInput, Unauthorized

router = APIRouter(tags=["webhooks"], responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}})

DELIVERIES = Counter("gyrus_webhook_deliveries", "Deliveries to webhooks", ["outcome"])

IN_MEMORY_BYTES = 2**18
_PUSHES = ("push", "Push Hook", "Tag Push Hook")
_NEWS = ("ping", "repository", "public", "Project Hook", "Subgroup Hook")  # which may change an organisation's list
_PULL_REQUESTS = ("pull_request", "Merge Request Hook")
_PEOPLE = ("member", "membership", "team", "team_add", "organization", "Member Hook")


class Delivered(BaseModel):
    outcome: Literal["accepted", "ignored"]


@router.post("/webhooks/{id}", status_code=202)
async def webhook(hook_id: Annotated[str, Path(alias="id")], http: Request) -> Delivered:
    """For a forge, signed with the webhook's secret. A push has the repository's stored URL fetched."""
    if not offers_proof(http.headers):
        raise _refusal()
    hook = await run_in_threadpool(find_hook, hook_id) if re.fullmatch(r"[0-9a-f]{32}", hook_id) else None
    proof = SignatureCheck(
        http.headers, hook.secret if hook else secrets.token_urlsafe(32)
    )  # an unknown id takes as long
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as body:
        try:
            async for chunk in http.stream():
                proof.update(chunk)
                body.write(chunk)
        except ClientDisconnect:
            raise _refusal() from None
        if not (proof.holds() and hook):
            raise _refusal()
        event = http.headers.get("x-github-event") or http.headers.get("x-gitlab-event") or "push"
        if is_wanted := event in (*_PUSHES, *_PULL_REQUESTS, *_NEWS, *_PEOPLE):
            await run_in_threadpool(_take, hook, event, body)
    DELIVERIES.labels("accepted" if is_wanted else "ignored").inc()
    return Delivered(outcome="accepted" if is_wanted else "ignored")


def _refusal() -> Unauthorized:
    DELIVERIES.labels("refused").inc()
    return Unauthorized("No webhook here accepts this signature.")


def _take(hook: Hook, event: str, body: IO[bytes]) -> None:
    body.seek(0)
    payload = _payload(body.read())
    if event in _PULL_REQUESTS:
        take_pull_request(hook, _repository_id(payload), _pull_request_number(payload))
    elif event not in _PEOPLE:
        take_delivery(hook, is_push=event in _PUSHES, forge_id=_repository_id(payload))
    if event in (*_NEWS, *_PEOPLE):
        take_news_of_rights(hook, _repository_id(payload))


def _payload(body: bytes) -> object:
    try:
        return json.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body or "{}")
    except (ValueError, KeyError, RecursionError):
        raise BadInput("The payload must be JSON, by itself or as the form field `payload`.") from None


def _repository_id(payload: object) -> int | None:
    """Only ids are read from a payload. All else is asked of the forge."""
    match payload:
        case {"project_id": int(found)} | {"project": {"id": int(found)}} | {"repository": {"id": int(found)}}:
            return int(found) if 0 <= found < 2**63 else None
    return None


def _pull_request_number(payload: object) -> int | None:
    match payload:
        case {"number": int(found)} | {"object_attributes": {"iid": int(found)}} if 0 < found < 2**31:
            return int(found)
    return None

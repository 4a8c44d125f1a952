"""A written answer to a question."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from gyrus_gateway.access import Authenticated
from gyrus_gateway.answers import keep
from gyrus_gateway.disconnects import ClientLeft
from gyrus_gateway.dispatch import stream
from gyrus_gateway.formatting import GrowingText, blocks_of
from gyrus_gateway.picking import evidence_for_writer
from gyrus_gateway.streaming import Event, EventStream, while_connected
from gyrus_shared.errors import GyrusError
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.retrieve import Retrieved
from gyrus_shared.messages.usage import added
from gyrus_shared.messages.writer import (
    WRITE,
    Answered,
    AskRequest,
    Outcome,
    Progress,
    WriteRequest,
    Written,
    labelled,
)
from gyrus_shared.providers import provider

router = APIRouter(tags=["questions"])


@router.post("/ask", response_model=Answered, responses={200: {"content": {"text/event-stream": {}}}})
async def ask(caller: Authenticated, request: AskRequest, http: Request) -> BaseModel | Response:
    """The evidence, and an answer written from it. Whatever happens to the writer, the evidence comes back.

    With `stream`, the events are `evidence`, then any number of `stage` and `token`, and last `answer`: this reply.
    With `formatted` too, each `token` is followed by `blocks`.
    """
    started = time.perf_counter()
    retrieved = await evidence_for_writer(caller, request)  # before a stream, so that an error keeps its status
    events = _events(caller, request, retrieved, started)
    if request.stream:
        return EventStream(events)

    async def last() -> BaseModel:
        return [data async for name, data in events if name == "answer"][-1]

    return await while_connected(http.receive, last) or Response(status_code=ClientLeft.status)


async def _events(
    caller: Caller, request: AskRequest, retrieved: Retrieved, started: float
) -> AsyncGenerator[Event, None]:
    yield "evidence", retrieved
    written, text = Written(outcome=Outcome.SKIPPED), ""
    growing = GrowingText() if request.formatted and request.stream else None
    if provider("writer"):
        try:
            async with aclosing(stream(WRITE, caller, WriteRequest(retrieved=retrieved, style=request.style))) as parts:
                async for part in parts:
                    if isinstance(part, Written):
                        written = part
                    else:
                        progress = Progress.model_validate_json(part)
                        text += progress.text
                        yield "token" if progress.text else "stage", progress
                        if growing and progress.text:
                            yield "blocks", await run_in_threadpool(growing.add, progress.text)
        except GyrusError as error:
            unchecked = " What it had written is unchecked." if text else ""
            written = labelled(Written(answer=text or None, outcome=Outcome.FAILED), f"{error}{unchecked}")
    times = {"retrieve_secs": retrieved.metrics["total_secs"], "total_secs": round(time.perf_counter() - started, 4)}
    merged = {
        "warnings": retrieved.warnings + written.warnings,
        "metrics": added(retrieved.metrics, written.metrics) | times,
    }
    reply = Answered.model_validate(dict(retrieved) | dict(written) | merged)
    if request.formatted:
        reply.blocks = await run_in_threadpool(blocks_of, written)
    yield "answer", await _kept(caller, request, reply) if request.keep else reply


async def _kept(caller: Caller, request: AskRequest, reply: Answered) -> Answered:
    """An answer that has been paid for is given even if it cannot be stored."""
    try:
        return await run_in_threadpool(keep, caller, request, reply)
    except GyrusError as error:
        reply.warnings.append(f"The answer was not kept. {error}")
        return reply

"""One short call in which the model chooses, by their names alone, the symbols that a question needs."""

import re
import time
from collections.abc import Sequence

from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.retrieve import Lead
from gyrus_shared.messages.writer import (
    LONGEST_PICK_SECONDS,
    Block,
    CompleteRequest,
    Picked,
    PickRequest,
    context_of,
    longest_answer,
)
from gyrus_shared.providers import Provider
from gyrus_shared.providers.local_only import withheld_repos
from gyrus_shared.tools.page import inline
from gyrus_writer.prompt import service_prompt
from gyrus_writer.service_calls import complete

MAX_PICKS = 25
MAX_TOKENS = 1500  # some models reason first
NAME_CHARS = 80
TRIES = 2  # that the call may pay for

INSTRUCTIONS = f"""\
You choose what to read in a codebase, to answer a question about it. The data holds the question, and an outline of \
numbered symbols by file. Choose up to {MAX_PICKS} whose source a complete answer needs: the code that does the work, \
what it calls, and the constants and defaults that decide. Reply with their numbers alone, the most needed first, \
separated by commas."""

_NUMBERS = re.compile(r"^[\[`\s]*([0-9]{1,4}(?:[,\s]+[0-9]{1,4})*)[\]`.,\s]*\Z", re.MULTILINE)


def pick(provider: Provider, caller: Caller, request: PickRequest) -> Picked:
    withheld = withheld_repos(caller, {lead.repo for lead in request.offered})
    offered, context = [lead for lead in request.offered if lead.repo not in withheld], context_of(provider)
    room = context - min(MAX_TOKENS, longest_answer(context))
    while offered and service_prompt(_request(provider, request, offered)).tokens > room:
        offered = offered[: len(offered) * 3 // 4]
    if not offered:
        return Picked()
    started = time.perf_counter()
    completed = complete(provider, caller, _request(provider, request, offered), LONGEST_PICK_SECONDS)
    spend, seconds = completed.spend, round(time.perf_counter() - started, 4)
    metrics = {
        "total_secs": seconds,
        "pick_secs": seconds,
        "writer_calls": spend.calls,
        "writer_input_tokens": spend.input_tokens,
        "writer_output_tokens": spend.output_tokens,
        "writer_tokens": spend.input_tokens + spend.output_tokens,
    }
    if provider.priced or spend.cost:  # an unknown cost is not 0
        metrics["writer_cost"] = round(spend.cost, 8)
    if completed.failure:
        return Picked(problem=completed.problem, metrics=metrics)
    leads = [offered[number - 1] for number in _numbers_in(completed.text) if 1 <= number <= len(offered)]
    return Picked(leads=leads[:MAX_PICKS], problem=None if leads else "Its reply named no symbol.", metrics=metrics)


def _numbers_in(reply: str) -> list[int]:
    """The numbers at the end of the reply. A number inside a sentence may mean anything."""
    found = _NUMBERS.search(reply.replace(":", "\n"))
    return list(dict.fromkeys(map(int, re.findall(r"[0-9]+", found[1])))) if found else []


def _request(provider: Provider, request: PickRequest, offered: Sequence[Lead]) -> CompleteRequest:
    by_file: dict[str, list[str]] = {}
    for number, lead in enumerate(offered, 1):
        name = inline(lead.symbol, NAME_CHARS) or f"lines {lead.line}-{lead.end_line}"
        by_file.setdefault(inline(f"{lead.repo}/{lead.file}"), []).append(f"[{number}] {name}")
    outline = "\n".join(f"{path}: {' '.join(names)}" for path, names in by_file.items())
    asked = CompleteRequest(
        instructions=INSTRUCTIONS,
        data=[Block(title="question", text=request.question), Block(title="outline", text=outline)],
        repos=sorted({lead.repo for lead in offered}),
        max_cost=0,
        max_tokens=MAX_TOKENS,
        nonce=request.nonce,
    )
    asked.max_cost = TRIES * provider.cost(service_prompt(asked).tokens, MAX_TOKENS)
    return asked

"""The code around a change as of its commit: the symbol, its callers, and the chains that the judge follows.

Submodules are left out: they may be local-only, or hidden from some who read the report.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Row

from gyrus_review import exchanges, wording
from gyrus_review.exchanges import ExchangeKey
from gyrus_review.failures import FailureKind, ModelFailure
from gyrus_review.report_job import ReportJob
from gyrus_review.stages.queue import nonce_of
from gyrus_shared.errors import BadInput, NotFound
from gyrus_shared.messages.lookups import BODY, SYMBOL, BodyRequest, Located, SymbolRequest
from gyrus_shared.messages.writer import Block
from gyrus_shared.queueing import calling

HOPS = 2
MAX_LINKS = 16  # the most that are listed or offered to the judge
FOLLOWED_PER_HOP = 3
MIN_TO_FOLLOW = 0.3  # the judge's probability that a link is worth reading
MAX_CALLERS_READ = 3
BODY_CHARS = 4000
DIFF_CHARS = 2000  # how much of the diff the judge gets with each link
LINES_BEFORE = 15


@dataclass(frozen=True)
class RelatedCode:
    place: Located
    relation: str
    chain: str  # how it is reached from the change


def surroundings(job: ReportJob, change: Row[Any], exchange_key: ExchangeKey) -> list[Block] | ModelFailure:
    """The code around the change, most relevant first."""
    links = _links(job, change.commit, change.file, change.symbol, "the changed code")
    users = [link for link in links if link.relation != "is called by"]
    followed = _follow(job, change, exchange_key, links) if "judge" in job.report.models else []
    if isinstance(followed, ModelFailure):
        return followed
    blocks: list[Block] = []
    if change.symbol and change.change not in ("added", "deleted", "discarded"):
        blocks += _read(job, change.commit, change.def_key, "The changed symbol after the commit")
    if users:
        listed = (f"{link.place.file}:{link.place.line} {link.relation} it: {link.place.snippet}" for link in users)
        blocks.append(Block(title="Some of the places that use it", text="\n".join(listed)))
    callers = [link for link in users if link.relation == "calls" and link not in followed][:MAX_CALLERS_READ]
    for link in (*followed, *callers):
        title = f"Followed by the judge: {link.chain}" if link in followed else link.chain
        start = 0 if link.place.symbol else max(0, link.place.line - LINES_BEFORE)
        blocks += _read(job, change.commit, link.place.def_key, title, start)
    return blocks


def _follow(
    job: ReportJob, change: Row[Any], exchange_key: ExchangeKey, links: list[RelatedCode]
) -> list[RelatedCode] | ModelFailure:
    followed: list[RelatedCode] = []
    seen, diff = {change.def_key}, wording.shortened(change.diff, DIFF_CHARS)
    for hop in range(1, HOPS + 1):
        if not (offered := {link.place.def_key: link for link in links if link.place.def_key not in seen}):
            break
        seen |= offered.keys()
        questions = {key: wording.worth_reading(diff, link.chain, link.place.snippet) for key, link in offered.items()}
        state = wording.judge_state(nonce_of(change))
        result = exchanges.ask_judge(job, "follow", state, {exchange_key: questions})[exchange_key]
        if result.failure and result.failure.kind != FailureKind.PERMANENT:
            return result.failure
        best = sorted(result.answers, key=lambda key: -result.answers[key])[:FOLLOWED_PER_HOP]
        followed += (chosen := [offered[key] for key in best if result.answers[key] >= MIN_TO_FOLLOW])
        if hop < HOPS:
            onward = (_links(job, change.commit, each.place.file, each.place.symbol, each.chain) for each in chosen)
            links = list(chain.from_iterable(onward))
    return followed


def _links(job: ReportJob, commit: str, file: str, symbol: str, origin: str) -> list[RelatedCode]:
    """The code related to a symbol or, for text outside any, to its file. The relations are interleaved."""
    try:
        request = SymbolRequest(
            submodules=False, repo=job.repo.name, at=commit, name=symbol or file, file=file, limit=MAX_LINKS
        )
        facts = calling.call(SYMBOL, job.caller, request)
    except (ValidationError, BadInput, NotFound):  # a name beyond a look-up's limits, or a commit that is gone
        return []
    relations: dict[str, Sequence[Located]] = {
        "calls": facts.callers,
        "is called by": facts.calls,
        "refers to": facts.referrers,
        "implements": facts.implementations,
        "may call": facts.possible_callers,
        "may be called by": facts.possible_calls,
        "names": facts.mentions,
    }
    by_relation = (
        [RelatedCode(place, relation, f"{_named(place)}, which {relation} {origin}") for place in places]
        for relation, places in relations.items()
    )
    return [link for link in chain.from_iterable(zip_longest(*by_relation)) if link][:MAX_LINKS]


def _named(place: Located) -> str:
    return f"{place.symbol} in {place.file}" if place.symbol else place.file


def _read(job: ReportJob, commit: str, def_key: str, title: str, offset: int = 0) -> Iterator[Block]:
    with suppress(BadInput, NotFound):
        request = BodyRequest(submodules=False, repo=job.repo.name, at=commit, def_key=def_key, offset=offset)
        body = calling.call(BODY, job.caller, request)
        lines = wording.shortened(body.code.removesuffix("\n"), BODY_CHARS).split("\n")
        yield Block(title=title, text="\n".join(f"{number}| {line}" for number, line in enumerate(lines, body.line)))

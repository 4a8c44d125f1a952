"""The source of many symbols in one call: the second step, after a caller has chosen from an outline."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from gyrus_retrieve.across.subjects import look_inwards
from gyrus_retrieve.context import Context, looking_at
from gyrus_retrieve.graph import Site
from gyrus_retrieve.leads import lead_at
from gyrus_retrieve.lookups.subjects import ambiguous, by_weight, follow, why_absent
from gyrus_retrieve.meaning import meaning_of
from gyrus_retrieve.packing import pack
from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_retrieve.ranking.signals import Survey
from gyrus_retrieve.ranking.weights import WEIGHTS
from gyrus_retrieve.signatures import signature_lines
from gyrus_retrieve.stopwatch import Stopwatch
from gyrus_shared.errors import Conflict, NotFound
from gyrus_shared.index.passages import Passage
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Subject
from gyrus_shared.messages.retrieve import MAX_LEADS, Excerpt, Lead, Read, ReadRequest
from gyrus_shared.search.bm25 import Scores
from gyrus_shared.search.segment import SegmentDocument
from gyrus_shared.source.pieces import Piece

MAX_NAMESAKES = 4  # in different files. Up to that many are all read, which saves the caller another call

_LINES = re.compile(r"(?P<path>.+):(?P<line>[0-9]{1,9})-(?P<end_line>[0-9]{1,9})")


class _Span(NamedTuple):
    context: Context  # the repository or submodule that holds it
    file: int
    document: SegmentDocument
    line: int
    end_line: int
    piece: Piece  # that it is titled for

    def part(self, line: int, end_line: int, number: int = 0) -> Passage:
        line, end_line = max(line, self.line), min(end_line, self.end_line)
        return Passage(self.document.path, line, end_line, self.document.lines(line, end_line), self.piece, number)


def read(caller: Caller, request: ReadRequest) -> Read:
    with looking_at(caller, request.repo, request.at) as context:
        spans = _spans(context, request.names)
        wholes = [span.part(span.line, span.end_line) for span in spans]
        sizes = [len(whole.text) for whole in wholes]
        relevance = cache(partial(_relevance, question=request.question))
        room, taken = request.max_chars, dict[int, list[Candidate]]()
        # Shortest first, so that the long ones share what the short ones leave.
        for done, index in enumerate(sorted(range(len(spans)), key=sizes.__getitem__)):
            share = room // (len(spans) - done)
            if sizes[index] <= share:
                taken[index] = [Candidate(spans[index].document, wholes[index], 1, "asked for", exact=True)]
                room -= sizes[index]
            else:
                taken[index], cost = _best_parts(spans[index], share, relevance)
                room -= cost
    repo = context.repo.name
    evidence = pack(repo, [each for index in sorted(taken) for each in taken[index]], request.max_chars, 0).evidence
    leads = [lead for span in spans for lead in _left_out(repo, span, evidence)]
    context.mark_uncommitted([*evidence, *leads])
    if leads:
        kept = "the parts that the question needs" if request.question else "its start; `question` chooses the parts"
        context.warnings.append(f"Not everything fits. What is too long was cut to {kept}.")
    return Read(**context.reply(), evidence=evidence, leads=leads[:MAX_LEADS])


def _spans(context: Context, names: Sequence[str]) -> list[_Span]:
    """One wrong name does not cost the caller the others."""
    spans: list[_Span] = []
    errors = []
    for name in dict.fromkeys(names):
        try:
            spans += look_inwards(context, name, _named)[1]
        except (NotFound, Conflict) as error:
            errors.append(error)
    if not spans:
        raise errors[0]
    context.warnings += map(str, errors)
    return list({(span.document.path, span.line, span.end_line): span for span in spans}.values())


def _named(context: Context, name: str) -> list[_Span]:
    if (lines := _LINES.fullmatch(name)) and (paths := context.graph.files.named("", lines["path"])):
        return [_lines_of(context, lines["path"], paths, int(lines["line"]), int(lines["end_line"]))]
    if sites := _definitions(context, name):
        return [_span_of(context, site) for site in sites]
    followed = follow(context, Subject(name=name))
    if not followed.site:
        raise NotFound(why_absent(context, followed))
    span = _span_of(context, followed.site)
    if followed.is_file:
        return [span._replace(line=1, end_line=span.document.starts[-1] - 1, piece=Piece(""))]
    return [span]


def _definitions(context: Context, name: str) -> list[Site]:
    """Of SYMBOL or PATH:SYMBOL, with all its overloads. Any other name is left to the look-up that `show` uses."""
    if context.files.blob(name):
        return []
    path, _, symbol = name.partition(":")
    sites = context.graph.definitions(name)
    if not sites and symbol and len(paths := context.graph.files.named("", path)) == 1:
        sites, name = [site for site in context.graph.definitions(symbol) if site.path == paths[0]], symbol

    def merit(site: Site) -> tuple[bool, ...]:
        return *by_weight(site)[:2], site.symbol != name.replace("::", ".")

    best = min(map(merit, sites), default=None)
    likely = [site for site in sites if merit(site) == best]
    return likely if len({site.path for site in likely}) <= MAX_NAMESAKES else []


def _span_of(context: Context, site: Site) -> _Span:
    file = context.corpus.file(site.path)
    assert file is not None
    return _Span(context, file, _document(context, file), site.line, site.end_line, site.piece)


def _document(context: Context, file: int) -> SegmentDocument:
    """Under its path in the outermost repository."""
    document = context.corpus.document(file)
    return replace(document, path=context.prefix + document.path)


def _lines_of(context: Context, written: str, paths: Sequence[str], line: int, end_line: int) -> _Span:
    if len(paths) > 1:
        raise ambiguous(written, paths)
    file = context.corpus.file(paths[0])
    if file is None or not context.corpus.is_text(file):
        raise NotFound(f"The index holds no text of {paths[0]}.")
    document = _document(context, file)
    last = document.starts[-1] - 1
    if not 1 <= line <= min(end_line, last):
        raise NotFound(f"{paths[0]} has no lines {line}-{end_line}: it has {last:,} at {context.where}.")
    return _Span(context, file, document, line, min(end_line, last), document.pieces[document.place_of(line)])


def _relevance(context: Context, question: str | None) -> Scores | None:
    """Of every passage of the commit."""
    if not question:
        return None
    meaning = meaning_of(context, question, Stopwatch())
    survey = Survey(context.corpus, meaning.vectors, meaning.query)
    scores: Scores = WEIGHTS.words * survey.words + WEIGHTS.meaning * survey.meaning
    return scores


def _best_parts(span: _Span, room: int, relevance: Callable[[Context], Scores | None]) -> tuple[list[Candidate], int]:
    """In the order of their lines, with what they cost."""
    document, first, scores = span.document, span.context.corpus.span(span.file).start, relevance(span.context)
    places = list(document.passages_over(span.line, span.end_line))
    if scores is not None:
        places.sort(key=lambda place: -scores[first + place])
    parts, signed, left = [], set[int](), room
    for passage in map(document.passage, places):
        part = span.part(passage.line, passage.end_line, passage.part)._replace(piece=passage.piece)
        cost, head = len(part.text), document.place_of(part.line)
        if part.part and head not in signed and (signature := signature_lines(document, head)):
            cost += len(document.lines(signature[0], signature[-1]))
        if cost <= left:
            parts.append(part)
            signed.add(head)
            left -= cost
        elif scores is None:
            break
    how = "asked for, and cut to fit"
    return [Candidate(document, part, 1, how, True) for part in sorted(parts, key=lambda part: part.line)], room - left


def _left_out(repo: str, span: _Span, evidence: Sequence[Excerpt]) -> Iterator[Lead]:
    shown = sorted((each.line, each.end_line) for each in evidence if each.file == span.document.path)
    line = span.line
    for first, last in [*shown, (span.end_line + 1, span.end_line)]:
        end_line = min(first - 1, span.end_line)
        if line <= end_line and span.document.lines(line, end_line).strip():
            yield lead_at(repo, span.document, line, end_line)
        line = max(line, last + 1)

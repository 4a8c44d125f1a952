"""Evidence for a newcomer's question, which is about the project as a whole and has no subject to rank passages by."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from gyrus_retrieve.context import Context
from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.overview import Overview, overview_of
from gyrus_retrieve.overview.tree import Tree, files_in
from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_shared.index.passages import Passage
from gyrus_shared.messages.overview import Folder
from gyrus_shared.search.terms import FUNCTION_WORDS, terms_of
from gyrus_shared.tools.page import count

MAX_QUESTION_CHARS = 300
MAX_FOLDERS = 20
STOPS = 6  # of each kind
OPENING_CHARS, STOP_CHARS = 2500, 1000  # of the README and the first entry point; of any other
FIRST_SCORE, SCORE_STEP = 1.0, 0.01


def _words(text: str) -> frozenset[int]:
    return frozenset(terms_of(text))


_WHOLE = _words("project repo repository codebase monorepo program application app library")
_LAYOUT = _words("layout laid lay structure organized organised organization organisation architecture overview tour")
_START = _words("start begin entry entrypoint newcomer onboarding")
_PURPOSE = _words("purpose summary summarize summarise")
_BUILDING = _words("build built run test tested")
# Words that such a question may also hold, and that name nothing in particular.
_GENERAL = _words(
    """code source folder directory file module package part piece component thing point main key important major big
    whole overall high top level general quick brief short first new look read reading find know understand learn
    explain describe give show tell walk guide introduction picture idea way around out up put together fit please
    need best good place execution done doing m d ve"""
)
_LAYOUT_HEADING = re.compile(r"(?i)\b(?:layout|structure|architecture|organi[sz]ation|overview)\b")


class Tour(NamedTuple):
    candidates: list[Candidate]
    folders: list[Folder]


def tour_for(context: Context, question: str, max_chars: int) -> Tour | None:
    """None unless the question asks for one."""
    if (asked := _asked(context, question)) is None:
        return None
    folder, words = asked
    overview, corpus = overview_of(context, folder), context.corpus
    purpose = [(row.file, row.line, "says what this is for") for row in overview.purpose[:1]]
    starts = [(row.file, row.line, f"entry point: {row.how}") for row in overview.entry_points[:STOPS]]
    used = [(row.file, row.line, f"used in {count(row.used_by, 'other file')}") for row in overview.symbols[:STOPS]]
    building = [(row.file, row.line, "how it is built and tested") for row in overview.build[:STOPS]]
    if words & _START and not words & (_LAYOUT | _PURPOSE):
        first, used = [*starts[:1], *purpose], [*_called_first(context, overview), *used]
    else:
        first = [*purpose, *_layout(corpus, folder, overview), *starts[:1]]
    largest = [] if used else _largest(Tree(corpus, folder))
    others = (stop for turn in zip_longest(used or largest, building, starts[1:]) for stop in turn if stop)
    candidates: dict[tuple[str, int], Candidate] = {}
    for number, (path, line, how) in enumerate([*first, *others]):
        room = min(OPENING_CHARS, max_chars // 3) if number < len(first) else STOP_CHARS
        if (file := corpus.file(path)) is not None and (passage := _from_line(corpus, file, line, room)):
            candidate = Candidate(corpus.document(file), passage, FIRST_SCORE - SCORE_STEP * number, how, True)
            candidates.setdefault((path, passage.line), candidate)
    if not candidates:
        return None
    return Tour(list(candidates.values()), sorted(overview.folders[:MAX_FOLDERS], key=lambda row: row.path.split("/")))


def _asked(context: Context, question: str) -> tuple[str, frozenset[int]] | None:
    """The folder that it means, and its words. Any word that could name a subject makes it an ordinary question."""
    written = [word.strip("`'\",?!:;()").removesuffix(".") for word in question.split()]
    if len(question) > MAX_QUESTION_CHARS or len(written) < 2:  # one word is a name
        return None
    corpus = context.corpus
    folders = [word for word in written if "/" in word and files_in(corpus, word.strip("/")) and word.strip("/")]
    rest = [word for word in written if word not in folders[:1] and word.lower() != context.repo.name.lower()]
    words = _words(" ".join(rest)) - FUNCTION_WORDS
    if not words <= _WHOLE | _LAYOUT | _START | _PURPOSE | _BUILDING | _GENERAL:
        return None
    lowered = {word.lower() for word in written}
    if not lowered.isdisjoint(("why", "when", "who")):  # these ask about history
        return None
    is_of_whole = bool(words & _WHOLE) or len(rest) < len(written) or "this" in lowered
    if words & (_LAYOUT | _START | _PURPOSE):
        # "What does start do?" and "Where is the Layout component?" are about the symbols of those names.
        named = (
            word for word in rest if _words(word) <= words and (corpus.definers(word) or corpus.definers(word.title()))
        )
        is_wanted = is_of_whole or "i" in lowered or not any(named)
    else:
        is_wanted = is_of_whole and words - _WHOLE <= _words("explain describe tell whole main part component module")
    return ("".join(folders[:1]).strip("/"), words) if is_wanted else None


def _largest(tree: Tree) -> list[tuple[str, int, str]]:
    """For a project whose files do not use each other."""
    files = np.flatnonzero(tree.is_subject)
    longest = files[np.argsort(-tree.corpus.line_counts[files], kind="stable")[:STOPS]]
    return [(tree.corpus.paths[file], 1, "among the longest files") for file in longest.tolist()]


def _called_first(context: Context, overview: Overview) -> list[tuple[str, int, str]]:
    """What the main entry point calls, in its order."""
    if not overview.entry_points or not (entry := overview.entry_points[0]).symbol:
        return []
    calls = context.graph.callees(context.graph.sources[entry.file].site_on(entry.line))
    called = (site for edge in calls if edge.is_resolved for site in edge.targets if site.kind != "prototype")
    return [(site.path, site.name_line, f"called by {entry.symbol}") for site in list(dict.fromkeys(called))[:STOPS]]


def _layout(corpus: Corpus, folder: str, overview: Overview) -> Iterator[tuple[str, int, str]]:
    """Where the project describes its own layout: under a heading of its README, or in a page of that name."""
    pages = (Tree(corpus, each).own_files.items() for each in (folder, f"{folder}/docs".lstrip("/")))
    for name, file in (page for each in pages for page in each):
        if name.lower().startswith("architecture.") and corpus.span(file):
            yield corpus.paths[file], 1, "describes the layout"
    for readme in filter(None, (Tree(corpus, folder).document(row.file) for row in overview.purpose[:1])):
        for line, piece in zip(readme.starts, readme.pieces, strict=False):
            if piece.head and _LAYOUT_HEADING.search(piece.symbol):
                yield readme.path, line, "describes the layout"


def _from_line(corpus: Corpus, file: int, line: int, room: int) -> Passage | None:
    """As many whole lines as fit, up to the end of the symbol. Settings and other text go on, past a licence."""
    document, span = corpus.document(file), corpus.span(file)
    if not span:
        return None
    if line == 1:
        line = corpus.passage(span.start + int(corpus.traits["filler"][span.start : span.stop].argmin()))[1].line
    place = document.place_of(line)
    piece = document.pieces[place]
    is_symbol = piece.symbol and piece.kind != "key"
    last = document.starts[place + 1] - 1 if is_symbol else min(line + room, document.starts[-1] - 1)
    if is_symbol and (len(piece.text) <= room or line == last):  # C names a type at its end
        line = document.starts[place]
    text = document.lines(line, last)
    text = text[: text.rfind("\n", 0, room) + 1]
    return Passage(document.path, line, line + text.count("\n") - 1, text, piece, 0) if text.strip() else None

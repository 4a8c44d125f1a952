"""The lines that match a pattern, at a commit and on request before it."""

from collections.abc import Callable, Iterator
from itertools import islice

from gyrus_retrieve.across.search import searching
from gyrus_retrieve.context import Context
from gyrus_retrieve.index.scanning import files_holding
from gyrus_retrieve.lookups import past_lines
from gyrus_retrieve.lookups.paths import filter_in
from gyrus_retrieve.lookups.patterns import SECONDS, Pattern, snippet
from gyrus_retrieve.lookups.unsearched import masked_files, skipped_files
from gyrus_shared.masking import looks_secret
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Grepped, GrepRequest, Hit
from gyrus_shared.source.documents import Document

Filter = Callable[[str], bool]


class _Window:
    """The rows of one page, and the count of all."""

    def __init__(self, offset: int, limit: int) -> None:
        self.rows: list[Hit] = []
        self.total, self._offset, self._limit = 0, offset, limit

    def take(self, count: int) -> range:
        """Counts further matches, and gives the places among them of those that belong on the page."""
        first = max(0, self._offset - self.total)
        self.total += count
        return range(first, min(count, first + self._limit - len(self.rows)))


def grep(caller: Caller, request: GrepRequest) -> Grepped:
    with_past = request.include_hist or request.all_branches
    with searching(caller, request, history=with_past) as search:
        seconds = past_lines.SECONDS if with_past or search.is_several else SECONDS
        pattern = Pattern(request.pattern, is_regex=request.regex, ignore_case=request.ignore_case, seconds=seconds)
        window = _Window(request.offset, request.max_results)
        filters = {part: filter_in(part, request.file) for part in search.parts}
        for part, is_wanted in filters.items():
            matching = _search_commit(part, pattern, is_wanted, window)
            if with_past and part.prefix:
                part.warnings.append("Only its pinned commit was searched, and not its history.")
            elif with_past:
                _search_past(part, pattern, is_wanted, window, matching, all_branches=request.all_branches)
        may_be_masked = looks_secret(request.pattern)
        if request.file and not (with_past or window.total or any(map(_has_wanted_text, filters.items()))):
            search.warnings.append(f"No text file at this commit matches {request.file!r}.")
        for part, is_wanted in filters.items():
            if not window.total:
                part.warnings += skipped_files(part.corpus, is_wanted)
            if not window.total or may_be_masked:
                part.warnings += masked_files(part.corpus, is_wanted, or_earlier=with_past and may_be_masked)
        return Grepped(**search.reply(), total_matched=window.total, rows=window.rows)


def _search_commit(context: Context, pattern: Pattern, is_wanted: Filter, window: _Window) -> list[int]:
    """Gives the files that match."""
    corpus, matching = context.corpus, []
    likely = files_holding(corpus, pattern.needles, ignore_case=pattern.ignore_case)
    for file in (file for file in likely if is_wanted(corpus.paths[file])):
        pattern.time_left()
        if count := pattern.count(text := corpus.text(file)):
            if shown := window.take(count):
                window.rows += islice(_hits(context, corpus.document(file), text, pattern, shown.start), len(shown))
            matching.append(file)
    return matching


def _search_past(
    context: Context, pattern: Pattern, is_wanted: Filter, window: _Window, matching: list[int], *, all_branches: bool
) -> None:
    corpus, view = context.corpus, context.past(all_branches=all_branches)
    current = [(corpus.paths[file], corpus.info(file).blob) for file in matching]
    lines = past_lines.PastLines(context, view, pattern)
    past = lines.find(is_wanted, current)
    window.rows += lines.hits([past[place] for place in window.take(len(past))])
    context.warnings += filter(None, [context.where_cut(view)])


def _has_wanted_text(filtered: tuple[Context, Filter]) -> bool:
    context, is_wanted = filtered
    return any(is_wanted(context.corpus.paths[file]) for file in files_holding(context.corpus, []))


def _hits(context: Context, document: Document, text: str, pattern: Pattern, skipped: int) -> Iterator[Hit]:
    line, position = 1, 0
    for match in islice(pattern.lines(text), skipped, None):
        line, position = line + text.count("\n", position, match.start), match.start
        piece = document.pieces[document.place_of(line)]
        yield Hit(
            **context.place(document.path, piece),
            symbol=piece.symbol,
            hit_line=line,
            snippet=snippet(text, match),
            commit=context.top.commit,
            current=True,
        )

"""The lines that match a pattern, at a commit and on request before it."""

from collections.abc import Iterator
from itertools import islice

from gyrus_retrieve.context import Context, looking_at
from gyrus_retrieve.index.scanning import files_holding
from gyrus_retrieve.lookups import past_lines
from gyrus_retrieve.lookups.paths import path_filter
from gyrus_retrieve.lookups.patterns import SECONDS, Pattern, snippet
from gyrus_retrieve.lookups.unsearched import masked_files, skipped_files
from gyrus_shared.masking import looks_secret
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Grepped, GrepRequest, Hit
from gyrus_shared.source.documents import Document


def grep(caller: Caller, request: GrepRequest) -> Grepped:
    with_past = request.include_hist or request.all_branches
    with looking_at(caller, request.repo, request.at, history=with_past) as context:
        corpus = context.corpus
        is_wanted = path_filter(request.file, corpus.paths)
        seconds = past_lines.SECONDS if with_past else SECONDS
        pattern = Pattern(request.pattern, is_regex=request.regex, ignore_case=request.ignore_case, seconds=seconds)
        likely = files_holding(corpus, pattern.needles, ignore_case=request.ignore_case)
        rows: list[Hit] = []
        total, matching = 0, list[int]()
        for file in (file for file in likely if is_wanted(corpus.paths[file])):
            pattern.time_left()
            if count := pattern.count(text := corpus.text(file)):
                first, room = max(0, request.offset - total), request.max_results - len(rows)
                if first < count and room:
                    rows += islice(_hits(context, corpus.document(file), text, pattern, first), room)
                matching.append(file)
                total += count
        if with_past:
            view = context.past(all_branches=request.all_branches)
            current = [(corpus.paths[file], corpus.info(file).blob) for file in matching]
            past = past_lines.find(context, view, pattern, is_wanted, current)
            start = max(0, request.offset - total)
            rows += past_lines.hits(context, past[start : start + request.max_results - len(rows)])
            total += len(past)
            context.warnings += filter(None, [context.where_cut(view)])
        elif request.file and not any(is_wanted(corpus.paths[file]) for file in matching or files_holding(corpus, [])):
            context.warnings.append(f"No text file at this commit matches {request.file!r}.")
        if not total:
            context.warnings += skipped_files(corpus, is_wanted)
        may_be_masked = looks_secret(request.pattern)
        if not total or may_be_masked:
            context.warnings += masked_files(corpus, is_wanted, or_earlier=with_past and may_be_masked)
        return Grepped(**context.reply(), total_matched=total, rows=rows)


def _hits(context: Context, document: Document, text: str, pattern: Pattern, skipped: int) -> Iterator[Hit]:
    line, position = 1, 0
    for match in islice(pattern.lines(text), skipped, None):
        line, position = line + text.count("\n", position, match.start), match.start
        piece = document.pieces[document.place_of(line)]
        yield Hit(
            file=document.path,
            symbol=piece.symbol,
            def_key=piece.def_key(document.path),
            hit_line=line,
            snippet=snippet(text, match),
            commit=context.commit,
            current=True,
        )

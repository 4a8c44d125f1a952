"""The lines that match a pattern, at a commit and on request before it."""

from gyrus_retrieve.graph import Source
from gyrus_retrieve.lookups import past_lines
from gyrus_retrieve.lookups.context import Context, looking_at
from gyrus_retrieve.lookups.paths import path_filter
from gyrus_retrieve.lookups.patterns import SECONDS, Match, Pattern, snippet
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Grepped, GrepRequest, Hit


def grep(caller: Caller, request: GrepRequest) -> Grepped:
    with_past = request.include_hist or request.all_branches
    with looking_at(caller, request.repo, request.at, history=with_past) as context:
        is_wanted = path_filter(request.file, context.graph.files.paths)
        sources = [source for source in context.graph.sources.values() if is_wanted(source.path)]
        seconds = past_lines.SECONDS if with_past else SECONDS
        pattern = Pattern(request.pattern, is_regex=request.regex, ignore_case=request.ignore_case, seconds=seconds)
        rows: list[Hit] = []
        total = 0
        for source in sources:
            pattern.time_left()
            for match in pattern.lines(source.text):
                if total >= request.offset and len(rows) < request.max_results:
                    rows.append(_hit(context, source, match))
                total += 1
        if with_past:
            view = context.past(all_branches=request.all_branches)
            past = past_lines.find(context, view, pattern, is_wanted, sources)
            start = max(0, request.offset - total)
            rows += past_lines.hits(context, past[start : start + request.max_results - len(rows)])
            total += len(past)
            context.warnings += filter(None, [context.where_cut(view)])
        elif request.file and not sources:
            context.warnings.append(f"No text file at this commit matches {request.file!r}.")
        return Grepped(**context.reply(), total_matched=total, rows=rows)


def _hit(context: Context, source: Source, match: Match) -> Hit:
    site = source.site_at(match.start)
    return Hit(
        file=source.path,
        symbol=site.piece.symbol,
        def_key=site.def_key,
        hit_line=source.line_at(match.start),
        snippet=snippet(source.text, match),
        commit=context.commit,
        current=True,
    )

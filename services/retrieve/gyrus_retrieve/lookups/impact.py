"""What a symbol, a range or a branch reaches: callers at each depth, implementations, tests and notes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from gyrus_retrieve.context import Context, looking_at, page
from gyrus_retrieve.graph import Site
from gyrus_retrieve.impact.changes import Change, by_name, by_range, by_subject, left_behind
from gyrus_retrieve.impact.links import Budget, Links
from gyrus_retrieve.impact.testing import is_test
from gyrus_retrieve.impact.walk import Reach, Step, walk
from gyrus_retrieve.lookups.subjects import by_weight
from gyrus_retrieve.lookups.unsearched import examples
from gyrus_retrieve.notes.related import notes_on
from gyrus_retrieve.notes.versions import Address
from gyrus_shared.errors import InvalidRequest, NotFound
from gyrus_shared.index.revisions import resolve
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.impact import Affected, Changed, Impact, ImpactNote, ImpactRequest, Reached
from gyrus_shared.ranges import ends_of
from gyrus_shared.source.pieces import Piece

MAX_IMPLEMENTED = 500  # changed symbols whose implementations are looked for
MAX_NOTED = 2_000  # symbols whose notes are looked for, and anchors that are read


def impact(caller: Caller, request: ImpactRequest) -> Impact:
    request = _with_range_split(request)
    is_range = not (request.name or request.def_key)
    with looking_at(caller, request.repo, request.at, history=is_range) as asked:
        change = _change(asked, request)
        context, budget = change.context, Budget()
        graph = context.graph
        context.session.release()
        stranded, unfollowed = left_behind(change, budget)
        starts = [*(Step(site, site.name_line) for site in change.present), *stranded]
        reach = walk(Links(graph, budget).into, starts, request.depth)
        reach.unfollowed += unfollowed
        implementations = sorted(graph.implementations(*change.present[:MAX_IMPLEMENTED]), key=by_weight)
        notes, are_all_notes = _notes(change, reach)
    cuts = list(_cuts(change, reach, request.depth, are_all_notes=are_all_notes))
    context.warnings += cuts
    steps = {
        "callers": [step for step in reach.callers if step.is_resolved],
        "possible_callers": [step for step in reach.callers if not step.is_resolved],
        "tests": [step for step in reach.tests if step.is_resolved],
        "possible_tests": [step for step in reach.tests if not step.is_resolved],
    }
    window, name = (request.offset, request.limit), context.repo.name
    totals = {"changed": len(change.changed), "implementations": len(implementations), "notes": len(notes)}
    return Impact(
        **context.reply(),
        from_commit=change.since,
        changed=[
            Changed(**vars(_affected(name, site)), kind=site.kind, change=how)
            for site, how in page(change.changed, *window)
        ],
        implementations=[_affected(name, site) for site in page(implementations, *window)],
        notes=list(page(notes, *window)),
        complete=not cuts,
        totals=totals | {title: len(found) for title, found in steps.items()},
        **{
            title: [_reached(name, step, as_test="tests" in title) for step in page(found, *window)]
            for title, found in steps.items()
        },
    )


def _with_range_split(request: ImpactRequest) -> ImpactRequest:
    if sum(map(bool, (request.name, request.def_key, request.from_commit))) > 1:
        raise InvalidRequest("Give only one of `name`, `def_key` and `from_commit`.")
    ends = ends_of(request.name, request.at)
    return request.model_copy(update={"name": None, "from_commit": ends[0], "at": ends[1]}) if ends else request


def _change(context: Context, request: ImpactRequest) -> Change:
    """A name is that of a symbol or a file if it can be, and else that of a branch."""
    if not (request.name or request.def_key):
        return by_range(context, request.from_commit, request.file)
    name = request.name
    if name and not context.files.blob(name) and (change := by_name(context, name, request.file)).changed:
        return change
    try:
        return by_subject(context, request)
    except NotFound:
        tip = None
        with suppress(NotFound):
            tip = resolve(context.db, context.repo, name) if name else None
        if tip is None:
            raise
    return by_range(context.at(tip), None, request.file)


def _notes(change: Change, reach: Reach) -> tuple[list[ImpactNote], bool]:
    """Also whether they are all that there are."""
    changed = [each.site for each in change.changed]
    callers = [step.site for step in reach.callers if step.depth == 1 and step.is_resolved]
    sites = [*changed, *(owner for site in changed for owner in _owners(site)), *callers]
    lines = {site.def_key: site.name_line for site in sites[:MAX_NOTED] if site.symbol}
    paths = dict.fromkeys(site.path for site in changed[:MAX_NOTED])
    keys = [*lines, *(Address.of_file(path).def_key for path in paths)]
    notes = notes_on(change.context, keys, paths, MAX_NOTED) if keys else []
    rows = [ImpactNote(**vars(note), line=lines.get(note.def_key, 1)) for note in notes]
    return rows, len(sites) <= MAX_NOTED and len(notes) < MAX_NOTED


def _owners(site: Site) -> Iterator[Site]:
    pieces, depth = site.source.pieces, site.piece.depth
    for place in reversed(range(site.place)):
        if not depth:
            break
        if pieces[place].head and pieces[place].depth < depth:
            depth = pieces[place].depth
            yield Site(site.source, place)


def _cuts(change: Change, reach: Reach, depth: int, *, are_all_notes: bool) -> Iterator[str]:
    if reach.unfollowed:
        nearest = min(step.depth for step in reach.unfollowed) + 1
        yield (
            f"The search was cut at its limit of work, so callers and tests from depth {nearest} on may be missing. "
            f"Not followed: {_named(reach.unfollowed)}. Ask about one of those, or about less with `file`."
        )
    if reach.too_deep:
        yield f"The search stopped at depth {depth}, so further callers and tests may be missing."
    if len(change.present) > MAX_IMPLEMENTED:
        yield f"`implementations` covers only the first {MAX_IMPLEMENTED} changed symbols. Narrow them with `file`."
    if not are_all_notes:
        yield f"`notes` covers only the first {MAX_NOTED:,} symbols and notes."


def _named(steps: Sequence[Step]) -> str:
    return examples(list(dict.fromkeys(step.site.symbol or step.site.path for step in steps)))


def _affected(repo: str, site: Site) -> Affected:
    return Affected(repo=repo, file=site.path, symbol=site.symbol, def_key=site.def_key, line=site.name_line)


def _reached(repo: str, step: Step, *, as_test: bool) -> Reached:
    site = step.site
    is_whole_file = as_test and not is_test(site)
    return Reached(
        repo=repo,
        file=site.path,
        symbol="" if is_whole_file else site.symbol,
        def_key=Piece("").def_key(site.path) if is_whole_file else site.def_key,
        line=step.line,
        depth=step.depth,
        via=step.via,
        kind=step.kind,
        how=step.how,
    )

"""What a symbol, a range or a branch reaches: callers at each depth, implementations, tests and notes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from gyrus_retrieve.across.importers import implementations_across
from gyrus_retrieve.across.search import Search, searching
from gyrus_retrieve.across.subjects import follow_inwards
from gyrus_retrieve.context import Context, page
from gyrus_retrieve.graph import Site
from gyrus_retrieve.impact.changes import NetChange, by_name, by_range, by_subject, left_behind, owners_of
from gyrus_retrieve.impact.links import WorkBudget
from gyrus_retrieve.impact.spanning import SpanningLinks
from gyrus_retrieve.impact.testing import is_test
from gyrus_retrieve.impact.walk import ImpactStep, Reach, walk
from gyrus_retrieve.lookups.paths import filter_in
from gyrus_retrieve.lookups.subjects import by_weight, follow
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
    with searching(caller, request, history=not (request.name or request.def_key)) as search:
        changes = _changes(search, request)
        search.session.release()
        budget = WorkBudget()
        links = SpanningLinks(search.parts, budget)
        reach = _reach(search, changes, links, budget, request.depth)
        present = {change.context: change.present[:MAX_IMPLEMENTED] for change in changes}
        implementations = sorted(implementations_across(search.parts, present), key=lambda pair: by_weight(pair[1]))
        notes, are_all_notes = _notes(changes, reach, links)
    cuts = list(_cuts(changes, reach, request.depth, are_all_notes=are_all_notes))
    search.warnings += cuts
    changed = [(change.context, *each) for change in changes for each in change.changed]
    steps = {
        "callers": [step for step in reach.callers if step.is_resolved],
        "possible_callers": [step for step in reach.callers if not step.is_resolved],
        "tests": reach.tests,
    }
    window = request.offset, request.limit
    totals = {"changed": len(changed), "implementations": len(implementations), "notes": len(notes)}
    return Impact(
        **search.reply(),
        from_commit=changes[0].since,
        changed=[
            Changed(**vars(_affected(part, site)), kind=site.kind, change=how)
            for part, site, how in page(changed, *window)
        ],
        implementations=[_affected(part, site) for part, site in page(implementations, *window)],
        notes=list(page(notes, *window)),
        complete=not cuts
        and search.is_whole
        and all(part.snapshot and part.snapshot.has_uses for part in search.parts),
        totals=totals | {title: len(found) for title, found in steps.items()},
        **{
            title: [_reached(links.home(step.site), step, as_test=title == "tests") for step in page(found, *window)]
            for title, found in steps.items()
        },
    )


def _reach(search: Search, changes: list[NetChange], links: SpanningLinks, budget: WorkBudget, depth: int) -> Reach:
    starts = [(change.context, ImpactStep(site, site.name_line)) for change in changes for site in change.present]
    stranded = [pair for change in changes for pair in left_behind(change, search.parts, budget)]
    starts += [(part, step) for part, step in stranded if isinstance(step, ImpactStep)]
    for part, step in starts:
        links.place(step.site, part)
    reach = walk(links.into, [step for _, step in starts], depth)
    reach.unfollowed += [ImpactStep(site, site.line) for _, site in stranded if isinstance(site, Site)]
    return reach


def _with_range_split(request: ImpactRequest) -> ImpactRequest:
    if sum(map(bool, (request.name, request.def_key, request.from_commit))) > 1:
        raise InvalidRequest("Give only one of `name`, `def_key` and `from_commit`.")
    if not (ends := ends_of(request.name, request.at)):
        return request
    return request.model_copy(update={"name": None, "from_commit": ends[0], "at": ends[1]})


def _changes(search: Search, request: ImpactRequest) -> list[NetChange]:
    """A name is that of a symbol or a file if it can be, and else that of a branch."""
    home, name = search.home, request.name
    if name and not (home and home.files.blob(name)):
        named = (by_name(part, name, request.file) for part in search.parts if home in (None, part.top))
        if changes := [change for change in named if change.changed]:
            return changes
    if home is None:
        advice = "For a file, a range or a branch, also give `repo`: the repository that it is in."
        raise (
            NotFound(f"No symbol is named {name!r} in these repositories. {advice}") if name else InvalidRequest(advice)
        )
    if not (name or request.def_key):
        return [by_range(home, request.from_commit, request.file)]
    try:
        return [_by_subject(home, request)]
    except NotFound:
        tip = None
        with suppress(NotFound):
            tip = resolve(home.db, home.repo, name) if name else None
        if tip is None:
            raise
    return [by_range(search.move_home(tip), None, request.file)]


def _by_subject(home: Context, request: ImpactRequest) -> NetChange:
    part, followed = follow_inwards(home, request) if request.submodules else (home, follow(home, request))
    if followed.site and not filter_in(part, request.file)(followed.site.path):
        where = part.prefix + followed.site.path
        raise NotFound(f"{request.name or request.def_key!r} is in {where}, which `file` leaves out.")
    return by_subject(part, followed)


def _notes(changes: list[NetChange], reach: Reach, links: SpanningLinks) -> tuple[list[ImpactNote], bool]:
    """Also whether they are all that there are."""
    changed = {change.context: [each.site for each in change.changed] for change in changes}
    callers = defaultdict[Context, list[Site]](list)
    for step in (step for step in reach.callers if step.depth == 1 and step.is_resolved):
        callers[links.home(step.site)].append(step.site)
    found = [_notes_in(part, changed.get(part, []), callers[part]) for part in dict.fromkeys([*changed, *callers])]
    return [note for notes, _ in found for note in notes], all(are_all for _, are_all in found)


def _notes_in(part: Context, changed: list[Site], callers: list[Site]) -> tuple[list[ImpactNote], bool]:
    sites = [*changed, *(owner for site in changed[:MAX_NOTED] for owner in owners_of(site)), *callers]
    lines = {site.def_key: site.name_line for site in sites[:MAX_NOTED] if site.symbol}
    paths = dict.fromkeys(site.path for site in changed[:MAX_NOTED])
    keys = [*lines, *(Address.of_file(path).def_key for path in paths)]
    notes = notes_on(part, keys, paths, MAX_NOTED) if keys else []
    rows = [ImpactNote(**vars(note), line=lines.get(note.def_key, 1)) for note in notes]
    return rows, len(sites) <= MAX_NOTED and len(notes) < MAX_NOTED


def _cuts(changes: list[NetChange], reach: Reach, depth: int, *, are_all_notes: bool) -> Iterator[str]:
    yield from (omission for change in changes for omission in change.omissions)
    if reach.unfollowed:
        nearest = min(step.depth for step in reach.unfollowed) + 1
        yield (
            f"The search was cut at its limit of work, so callers and tests from depth {nearest} on may be missing. "
            f"Not followed: {_named(reach.unfollowed)}. Ask about one of those, or about less with `file`."
        )
    if reach.too_deep:
        yield f"The search stopped at depth {depth}, so further callers and tests may be missing."
    if reach.too_doubtful:
        yield f"What only a chain of doubts leads to is left out: {_named(reach.too_doubtful)}."
    if any(len(change.present) > MAX_IMPLEMENTED for change in changes):
        yield f"`implementations` covers only the first {MAX_IMPLEMENTED} changed symbols. Narrow them with `file`."
    if not are_all_notes:
        yield f"`notes` covers only the first {MAX_NOTED:,} symbols and notes."


def _named(steps: Sequence[ImpactStep]) -> str:
    return examples(list(dict.fromkeys(step.site.symbol or step.site.path for step in steps)))


def _affected(part: Context, site: Site) -> Affected:
    return Affected(**part.place(site.path, site.piece), symbol=site.symbol, line=site.name_line)


def _reached(part: Context, step: ImpactStep, *, as_test: bool) -> Reached:
    site = step.site
    is_whole_file = as_test and not is_test(site)
    return Reached(
        **part.place(site.path, Piece("") if is_whole_file else site.piece),
        symbol="" if is_whole_file else site.symbol,
        line=step.line,
        depth=step.depth,
        via=step.via,
        via_file=step.via_file,
        kind=step.kind,
        how=step.how,
        possible=not step.is_resolved,
    )

"""Every version of a symbol, through renames, moves, deletion and revival."""

from collections.abc import Sequence

from gyrus_retrieve.across.subjects import follow_inwards, warn_if_submodule
from gyrus_retrieve.context import Context, looking_at, page
from gyrus_retrieve.history.ancestry import Commits
from gyrus_retrieve.history.commits import authorship
from gyrus_retrieve.history.lineage import SymbolEvent
from gyrus_retrieve.history.uncommitted import authorship_of
from gyrus_retrieve.lookups.describing import described
from gyrus_retrieve.lookups.subjects import Followed, why_absent
from gyrus_shared.index.changes import SymbolChangeKind
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import History, HistoryRequest, Place, Version
from gyrus_shared.source.pieces import Piece


def history(caller: Caller, request: HistoryRequest) -> History:
    with looking_at(caller, request.repo, request.at, history=True) as top:
        context, followed = follow_inwards(top, request)
        warn_if_submodule(context)
        view = context.past(all_branches=request.all_branches)
        if not (followed.site or followed.uncommitted) and not any(view[event.commit] for event in followed.events):
            if request.at is None:
                view = context.past(all_branches=True)
                context.warnings.append("The default branch never had this symbol, so every branch is shown.")
            else:
                context.warnings.append(why_absent(context, followed))
        events = [event for event in followed.events if event.is_version and view[event.commit]]
        complete = _check_complete(context, followed, events, view)
        _warn_of_others(context, followed, view)
        newest = _uncommitted(context, followed, with_diffs=request.diffs)
        first = page(newest, request.offset, request.limit)
        listed = page(events, max(0, request.offset - len(newest)), request.limit - len(first))
        versions = [*first, *_versions(context, listed, with_diffs=request.diffs)]
        place = _place(followed, events)
        place.uncommitted = context.is_uncommitted(place.file)
        if not place.symbol:
            context.warnings.append("Only the file's text outside every symbol is followed. A timeline has the rest.")
        total = len(newest) + len(events)
        return History(**context.reply(), **vars(place), versions=versions, total=total, complete=complete)


def _uncommitted(context: Context, followed: Followed, *, with_diffs: bool) -> list[Version]:
    change = followed.uncommitted
    if not (context.overlay and change) or change.change == SymbolChangeKind.RENUMBERED:
        return []
    [shown] = described(context, [change], with_diffs=with_diffs)
    return [Version(**vars(authorship_of(context.overlay)), **vars(shown) | {"uncommitted": True})]


def _versions(context: Context, events: Sequence[SymbolEvent], *, with_diffs: bool) -> list[Version]:
    hashes = [context.ancestry.hashes[event.commit] for event in events]
    authored = authorship(context.db, context.repo, hashes)
    changes = described(context, [event.change for event in events], with_diffs=with_diffs)
    return [Version(**vars(authored[commit]), **vars(change)) for commit, change in zip(hashes, changes, strict=True)]


def _place(followed: Followed, events: Sequence[SymbolEvent]) -> Place:
    if site := followed.site:
        piece = Piece("") if followed.is_file else site.piece
        return Place(file=site.path, symbol=piece.symbol, def_key=piece.def_key(site.path))
    change = followed.uncommitted or (events or followed.events)[0].change
    return Place(file=change.path, symbol=change.symbol, def_key=change.def_key)


def _check_complete(context: Context, followed: Followed, events: Sequence[SymbolEvent], view: Commits) -> bool:
    oldest = events[-1].change if events else followed.uncommitted
    has_its_start = oldest.change == SymbolChangeKind.ADDED if oldest else not followed.site
    if not has_its_start and (cut := context.where_cut(view)):
        context.warnings.append(f"{cut} This symbol is older, and its earlier versions are not shown.")
        return False
    return not (context.ancestry.pending & view).any()


def _warn_of_others(context: Context, followed: Followed, view: Commits) -> None:
    for _, change in followed.lineages.other_holders(followed.key, followed.tenures, view)[-3:]:
        if change.change != SymbolChangeKind.RENUMBERED:
            was = "symbol once had this name and place" if change.symbol else "file once had this path"
            other = f"{change.symbol} in {change.path}" if change.symbol else change.path
            context.warnings.append(f"Another {was}. It became {other} ({change.def_key}).")

"""What the memory service asks about code."""

from typing import Any

from gyrus_retrieve.context import Context, looking_at
from gyrus_retrieve.lookups.subjects import follow, why_absent
from gyrus_retrieve.notes.mentions import sites_named
from gyrus_retrieve.notes.related import anchored_at
from gyrus_retrieve.notes.staleness import check_anchors
from gyrus_retrieve.notes.versions import Address, version_at
from gyrus_shared.errors import NotFound, NotReady
from gyrus_shared.index.revisions import resolve
from gyrus_shared.masking import MARKER
from gyrus_shared.messages import anchors
from gyrus_shared.messages.anchors import Anchor, Placed
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Subject
from gyrus_shared.messages.notes import MAX_ANCHORS
from gyrus_shared.queueing.worker import Handler


def locate(caller: Caller, request: anchors.LocateRequest) -> anchors.Located:
    with looking_at(caller, request.repo, request.at) as context:
        tip = context.at(resolve(context.db, context.repo, None))
        return anchors.Located(anchors=[_with_standings(tip, _anchors_for(context, note)) for note in request.notes])


def check(caller: Caller, request: anchors.CheckRequest) -> anchors.Checked:
    with looking_at(caller, request.repo, request.at) as context:
        # An upgrade masks the names in anchors at once, and those in the index only when it has read the tip again.
        symbols = (version.symbol for anchor in request.anchors for version in anchor.versions)
        if context.repo.formats is None and any(MARKER in symbol for symbol in symbols):
            raise NotReady(f"{context.repo.name} is still being indexed.")
        checks = check_anchors(context, request.anchors)
    return anchors.Checked(standings=[each.standing for each in checks], versions=[each.version for each in checks])


def notes_about(caller: Caller, request: anchors.AboutRequest) -> anchors.About:
    """A file's notes include those on its symbols. A symbol that is gone still has its own."""
    with looking_at(caller, request.repo, request.at) as context:
        followed = follow(context, Subject(name=request.about))
        keys, paths = {followed.key, *(key for key, _ in followed.tenures)}, []
        if followed.site and followed.is_file:
            keys, paths = set(followed.site.source.keys), [followed.site.path]
        return anchors.About(note_ids=sorted({found.note_id for found in anchored_at(context, keys, paths)}))


def _anchors_for(context: Context, note: anchors.Mentions) -> list[Anchor]:
    """What a note is said to be about stands in for what its text names."""
    addresses = [_address_of(context, name) for name in note.about] or [
        Address(site.path, site.def_key) for site in sites_named(context.graph, note.text)
    ]
    versions = (version_at(context, address) for address in list(dict.fromkeys(addresses))[:MAX_ANCHORS])
    return [Anchor(explicit=bool(note.about), versions=[version]) for version in versions if version]


def _address_of(context: Context, name: str) -> Address:
    followed = follow(context, Subject(name=name))
    if not (site := followed.site):
        raise NotFound(why_absent(context, followed))
    return Address.of_file(site.path) if followed.is_file else Address(site.path, site.def_key)


def _with_standings(tip: Context, found: list[Anchor]) -> list[Placed]:
    pairs = zip(found, check_anchors(tip, found), strict=True)
    return [Placed(**vars(anchor), standing=check.standing) for anchor, check in pairs]


HANDLERS: list[Handler[Any, Any]] = [
    Handler(anchors.LOCATE, locate),
    Handler(anchors.CHECK_ANCHORS, check),
    Handler(anchors.NOTES_ABOUT, notes_about),
]

"""A later release may split a file otherwise, and so give a note's code another key or text than it recorded."""

from gyrus_retrieve.caches import WorkerCache
from gyrus_retrieve.context import Context
from gyrus_retrieve.graph import Site, Source
from gyrus_retrieve.notes.versions import Address, fingerprint, own_text, version_of
from gyrus_shared.messages.anchors import Anchor, Version
from gyrus_shared.source.documents import Document

_versions = WorkerCache[Version]("vouched version", 20_000)


def as_split_now(context: Context, anchor: Anchor) -> Anchor:
    """With each version as it would be recorded today."""
    return anchor.model_copy(update={"versions": [_as_split_now(context, version) for version in anchor.versions]})


def _as_split_now(context: Context, version: Version) -> Version:
    if version.uncommitted or not version.fingerprint or Address(version.file, version.def_key).is_file:
        return version
    number, today = context.ancestry.numbers.get(version.commit), context.files.document(version.file)
    if number is None or context.ancestry.pending[number]:  # as after a squash, when only the text is left to go by
        return _found_again(context, today, version, is_same_file=False)

    def read() -> Version:
        then = context.at(version.commit).files.document(version.file)
        # A rebuild reaches the tip before its history.
        is_unchanged = then and today and then.text == today.text
        return _found_again(context, today if is_unchanged else then, version, is_same_file=True)

    key = version.commit, version.def_key, version.fingerprint, today and today.blob
    return _versions.get_or_make(context.ancestry.key_for(*key), read)


def _found_again(context: Context, document: Document | None, version: Version, *, is_same_file: bool) -> Version:
    """By its text, with or without what are now its members. In the very file that was noted, a name will also do."""
    if document is None:
        return version
    source, name = Source(document), version.symbol.rpartition(".")[2]
    heads = (Site(source, place) for place, piece in enumerate(source.pieces) if piece.head)
    namesakes = [site for site in heads if site.name.startswith(name)]
    namesakes.sort(key=lambda site: (site.def_key != version.def_key, site.name != name))

    def has_its_text(site: Site) -> bool:
        texts = own_text(source, site.place), document.lines(site.line, site.end_line)
        return any(fingerprint(text, name) == version.fingerprint for text in texts)

    if is_same_file:
        found = next(filter(has_its_text, namesakes), next(iter(namesakes), None))
    else:
        found = next((site for site in namesakes if site.def_key == version.def_key and has_its_text(site)), None)
    again = found and version_of(context, Address(version.file, found.def_key), document)
    return again.model_copy(update={"commit": version.commit}) if again else version

"""The lines that a change has broken."""

from collections.abc import Iterator
from itertools import chain

from gyrus_retrieve.findings.certainty import CHECKED_LANGUAGES, is_meant_to_fail
from gyrus_retrieve.findings.comparison import Broken, Comparison
from gyrus_retrieve.findings.implementers import implementers
from gyrus_retrieve.findings.misfits import misfits
from gyrus_retrieve.findings.removals import removals


def broken_by(change: Comparison) -> Iterator[Broken]:
    seen = set()
    for found in chain(misfits(change), removals(change), implementers(change)):
        if (key := (found.path, found.line, found.message)) not in seen:
            seen.add(key)
            source = change.after.sources[found.path]
            languages = {source.document.language, found.cause.source.document.language}
            if languages <= CHECKED_LANGUAGES and not is_meant_to_fail(source, found.line):
                yield found

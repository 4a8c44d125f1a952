"""Says where a look-up that found nothing could not look."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.index.scanning import files_holding
from gyrus_shared.masking import MARKER

EXAMPLES = 3

# Skipped files that can hold text. The others are binaries and symbolic links.
_SKIPPED = {
    "submodule": "submodules, which can be indexed by themselves",
    "too-large": "files that are too large",
    "lfs-pointer": "files in Git LFS",
    "unreadable": "files that git cannot read",
    "excluded": "files that the repository's globs leave out",
}


def skipped_files(corpus: Corpus, is_wanted: Callable[[str], bool]) -> list[str]:
    """A sentence, if any wanted file may hold text that is not indexed."""
    by_reason = defaultdict(list)
    for file in np.flatnonzero(~corpus.files["is_text"]).tolist():
        if is_wanted(path := corpus.paths[file]) and (reason := corpus.info(file).reason) in _SKIPPED:
            by_reason[reason].append(path)
    kinds = [f"{_SKIPPED[reason]} ({examples(paths)})" for reason, paths in by_reason.items()]
    return [f"Not searched: {'; '.join(kinds)}."] if kinds else []


def masked_files(corpus: Corpus, is_wanted: Callable[[str], bool], *, or_earlier: bool) -> list[str]:
    """A sentence, if any wanted file has a masked value. `or_earlier` gives one about the history otherwise."""
    paths = list(filter(is_wanted, (corpus.paths[file] for file in files_holding(corpus, [MARKER]))))
    where = examples(paths) or ("earlier versions too" if or_earlier else "")
    return [f"Secrets are masked in {where}, and a match inside one is not found."] if where else []


def unsplit_holders(corpus: Corpus, name: str, is_wanted: Callable[[str], bool] = lambda _: True) -> list[str]:
    """A sentence, if a file that is not split into symbols holds the name as a word, and so may define it."""
    *owners, last = re.split(r"\.|::", name)
    owner, last = "".join(owners[-1:]), last or name
    word = re.compile(rf"(?<!\w){re.escape(last)}(?!\w)")
    unsplit = (file for file in files_holding(corpus, [last]) if not corpus.files["has_symbols"][file])
    texts = ((corpus.paths[file], corpus.text(file)) for file in unsplit if is_wanted(corpus.paths[file]))
    paths = [path for path, text in texts if word.search(text) and (owner in text or owner in path)]
    return (
        [f"It occurs in files that are not split into symbols, and may be defined there: {examples(paths)}."]
        if paths
        else []
    )


def examples(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - EXAMPLES:,} more" if len(paths) > EXAMPLES else ""
    return ", ".join(paths[:EXAMPLES]) + more

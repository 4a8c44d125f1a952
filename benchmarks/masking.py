"""Measures masking both ways: the invented secrets that it catches, and how much real source it changes.

python -m benchmarks.masking CLONE ...

Each clone is read at its HEAD, through the same functions as in ingest, but with no stack.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

from benchmarks import masking_cases as cases
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.outline import outline
from gyrus_shared.index.documents import Document
from gyrus_shared.index.passages import passages_of
from gyrus_shared.masking import TextKind, kind_of, mask, mask_file, mask_key_blocks
from gyrus_shared.source.decoding import decode
from tests.repositories import GitRepo

LARGEST_BYTES = 2_000_000


def masked(case):
    return mask(case.text, kind_of(case.path) if case.path else TextKind.TYPED)


def measure_cases():
    for title, secrets, harmless in (
        ("first set", cases.SECRETS, cases.HARMLESS),
        ("second set", cases.LATER_SECRETS + cases.MISSED, cases.LATER_HARMLESS + cases.WRONGLY_MASKED),
    ):
        caught = sum(case.secret not in masked(case) for case in secrets)
        changed = sum(masked(case) != case.text for case in harmless)
        print(f"{title}: {caught} of {len(secrets)} secrets caught, {changed} of {len(harmless)} look-alikes changed")


def texts_in(clone):
    git = GitRepo(clone)
    objects = Objects(Path(git.git("rev-parse", "--absolute-git-dir")) / "objects")
    for path, entry in objects.files(objects.tree_of(git.head)).items():
        is_file = entry.mode >> 12 == 0o10
        if is_file and objects.size(entry.oid) < LARGEST_BYTES and (text := decode(objects.read(entry.oid))):
            yield path, text


def measure_file(path, text):
    pieces = outline(path, text).pieces
    started = time.process_time()
    mask_file(mask_key_blocks(text), kind_of(path))
    names = [(mask(piece.symbol), mask(piece.text), mask(piece.condition))[0] for piece in pieces]
    seconds = time.process_time() - started

    lines = zip(text.split("\n"), mask(text, kind_of(path)).split("\n"), strict=True)
    changed = {number for number, (before, after) in enumerate(lines, 1) if before != after}
    passages = list(passages_of(Document.of(path, "", None, pieces)))
    return {
        "megabytes": len(text) / 1e6,
        "seconds": seconds,
        "lines": text.count("\n"),
        "masked lines": len(changed),
        "passages": len(passages),
        "masked passages": sum(not changed.isdisjoint(range(each.line, each.end_line + 1)) for each in passages),
        "masked symbol names": sum(name != piece.symbol for name, piece in zip(names, pieces, strict=True)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="*")
    measure_cases()
    totals = Counter()
    for clone in parser.parse_args().clones:
        for path, text in texts_in(clone):
            totals.update(measure_file(path, text))
    for name, total in totals.items():
        print(f"{name}: {round(total, 1):,}")


if __name__ == "__main__":
    main()

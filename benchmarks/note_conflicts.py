"""How many pairs of notes are marked as conflicting, of those that contradict and of those that are compatible.

python -m benchmarks.note_conflicts [--tuning]

The pairs are model-labelled. Only the tuning set's mistakes are shown, so that the rules are not fitted to the other.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from gyrus_memory.conflicts.claims import claims_in
from gyrus_memory.conflicts.comparison import conflict_between
from gyrus_memory.notes.embedding import embed

SETS = Path(__file__).parent / "sets"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tuning", action="store_true")
    is_tuning = parser.parse_args().tuning
    pairs = json.loads((SETS / ("note-pairs-tuning.json" if is_tuning else "note-pairs.json")).read_text())
    marked = Counter[str]()
    for pair in pairs:
        older, newer = embed([pair["older"], pair["newer"]], wait=600)
        cosine = float(older @ newer)
        found = conflict_between(claims_in(pair["older"]), claims_in(pair["newer"]), cosine)
        marked[pair["label"]] += bool(found)
        if is_tuning and found != (None if pair["label"] == "compatible" else "contradicts"):
            print(f"{pair['label']}, found {found} at {cosine:.2f}: {pair['older']} | {pair['newer']}")
    for label, total in Counter(pair["label"] for pair in pairs).items():
        print(f"{label}: {marked[label]} of {total} marked")


if __name__ == "__main__":
    main()

"""Moves the leads that the writer chose to the front of the ranking."""

from collections.abc import Sequence

from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.ranking.candidates import Candidate, filling
from gyrus_shared.messages.retrieve import Lead

KEPT_SHARE = 0.3  # of the budget: the local ranking's best, which no picks can push out
WHOLE_CHARS = 4000  # of a longer pick, only the passages that were ranked
PICKED = "picked by the writer"


def with_picks(corpus: Corpus, ranked: Sequence[Candidate], picked: Sequence[Lead], max_chars: int) -> list[Candidate]:
    """`ranked` is best first, and so is the result."""
    kept = filling(ranked, KEPT_SHARE * max_chars) or ranked[:1]
    floor = min((each.score for each in kept), default=0)
    rest = {each.place: each for each in ranked[len(kept) :]}
    picks = []
    for lead in picked:
        if (file := corpus.file(lead.file)) is None or not corpus.is_text(file):
            continue
        document = corpus.document(file)
        passages = [document.passage(place) for place in document.passages_over(lead.line, lead.end_line)]
        if sum(len(passage.text) for passage in passages) > WHOLE_CHARS:
            passages = [passage for passage in passages if (passage.path, passage.line) in rest]
        picks += [Candidate(document, passage, floor, PICKED, chosen=True) for passage in passages]
    for pick in picks:
        rest.pop(pick.place, None)
    return [*kept, *picks, *rest.values()]

"""What the judge has said, and the ranking that follows from it and from the local scores."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gyrus_retrieve.judged.rounds import Ask, RoundKind
from gyrus_retrieve.ranking.candidates import Candidate, Place, filling, score_of
from gyrus_shared.messages.judge import Answer

# An answer multiplies the odds that the local ranking gave. The bounds are what limits a poor judge's harm.
NEUTRAL = 0.2  # the answer that changes nothing: below a half, since few passages of a shortlist help
LEAST_RATIO, MOST_RATIO = 1 / 8, 32
COPY_RATIO = 1 / 8
YES, SURELY = 0.5, 0.65
KEPT_SHARE = 0.25  # of the budget: the local ranking's best, which no answers can push out


class JudgedCandidate(NamedTuple):
    candidate: Candidate  # with its score before the judge's answer, and its chain
    chance: float


class Findings:
    def __init__(self) -> None:
        self.readings: dict[Place, JudgedCandidate] = {}
        self.picks: dict[Place, dict[str, float]] = {}  # the share of each way on
        self._copies: set[str] = set()
        self._about_copies = False

    def record(self, answered: Iterable[tuple[Ask, Answer]]) -> None:
        for (kind, candidate, _), answer in answered:
            place = candidate.place
            if kind is RoundKind.SHORTLIST or (kind is RoundKind.LINKED and answer.value > self._to_beat(place)):
                self.readings[place] = JudgedCandidate(candidate, answer.value)
            elif kind is RoundKind.NEXT:
                self.picks[place] = answer.probabilities or {answer.choice or "": 1}
            elif kind is RoundKind.COPY and answer.value >= SURELY:
                self._copies.add(candidate.passage.path)
            elif kind is RoundKind.ABOUT_COPIES:
                self._about_copies = answer.value >= YES

    def is_copy(self, candidate: Candidate) -> bool:
        """And not what the question is about."""
        return candidate.passage.path in self._copies and not self._about_copies

    def accepted(self) -> list[JudgedCandidate]:
        """Best first."""
        readings = (each for each in self.readings.values() if each.chance > NEUTRAL)
        return sorted(readings, key=lambda reading: -self._weighed(reading).score)

    def ranking(self, local: Sequence[Candidate], max_chars: int) -> list[Candidate]:
        """`local` is best first. What the judge did not read keeps its score."""
        if not self.readings:
            return list(local)
        weighed = {place: self._weighed(reading) for place, reading in self.readings.items()}
        ranked = {candidate.place: candidate for candidate in local} | weighed
        kept = {each.place for each in filling(local, KEPT_SHARE * max_chars) if not self.is_copy(each)}
        rivals = sorted((each for place, each in ranked.items() if place not in kept), key=lambda each: -each.score)
        # The rivals that stay ahead leave room for those kept, and as much again for signatures and gaps.
        ahead = len(filling(rivals, (1 - 2 * KEPT_SHARE) * max_chars))
        floor = rivals[ahead].score if ahead < len(rivals) else 0
        held = [each._replace(score=max(each.score, floor)) for place, each in ranked.items() if place in kept]
        return sorted([*held, *rivals], key=lambda each: -each.score)

    def _to_beat(self, place: Place) -> float:
        """A link lends a passage part of its parent's score only if the judge favours it, and more than before."""
        return max(NEUTRAL, self.readings[place].chance if place in self.readings else 0)

    def _weighed(self, reading: JudgedCandidate) -> Candidate:
        candidate, chance = reading
        ratio = min(MOST_RATIO, max(LEAST_RATIO, _odds(chance) / _odds(NEUTRAL)))
        how = f"{candidate.how}; judged {chance:.2f}"
        if self.is_copy(candidate):
            ratio, how = ratio * COPY_RATIO, f"{how}, a derived copy"
        worth, chosen = candidate.worth, chance >= YES and not self.is_copy(candidate)
        return candidate._replace(score=score_of(worth * ratio / (1 - worth + worth * ratio)), how=how, chosen=chosen)


def _odds(chance: float) -> float:
    return chance / max(1e-6, 1 - chance)

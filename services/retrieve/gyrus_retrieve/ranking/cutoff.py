"""Where the answer ends: the score below which a passage is not worth its reader's time."""

import math
from collections.abc import Sequence

from gyrus_retrieve.ranking.candidates import Candidate, score_of
from gyrus_retrieve.ranking.query import Query

# Of being evidence, for 1,000 characters. It is lower for a question of several clauses, whose answer has more parts.
LEAST_CHANCE = 0.0134


def least_score(ranked: Sequence[Candidate], query: Query) -> float:
    """So a reply is short where a few passages stand out, and long where many are about as likely."""
    best = next((each for each in ranked if each.chance), None)
    least_chance = LEAST_CHANCE / math.sqrt(max(1, len(query.parts) - 1))
    return score_of(least_chance / 1000 * best.value / best.chance) if best else 0

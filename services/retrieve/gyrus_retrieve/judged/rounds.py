"""One question's calls to the judge: what still fits, what was spent, and what went unanswered."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from gyrus_retrieve.judged.plans import JudgePlan
from gyrus_retrieve.judged.wording import state_for
from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_shared.errors import GyrusError
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.judge import JUDGE, MAX_QUESTIONS, Answer, Judged, JudgeRequest, Priority, Question
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.messages.usage import Spend
from gyrus_shared.providers import Provider
from gyrus_shared.providers.tokens import estimate_tokens
from gyrus_shared.queueing.calling import call

ROUND_SECONDS = 0.5  # with less left, a round would be paid for in vain
GRACE_SECONDS = 0.5  # for the judge service to report what it had at the deadline
SIDE_SHARE = 0.3  # of a round, at most, for questions that read no candidate

# A request is billed for its framing and the state, and holds about this much.
_FRAMING_TOKENS, _REQUEST_QUESTIONS, _REQUEST_TOKENS = 280, 64, 20_000
# These say something of one text, and nothing of how the next round would fare.
_PARTICULAR = frozenset({Reason.BLOCKED, Reason.TOO_LARGE, Reason.REFUSED, Reason.MALFORMED})


class RoundKind(Enum):
    """What is asked. The value names it in a warning."""

    SHORTLIST = "passages"
    LINKED = "linked passages"
    NEXT = "choices of links"
    COPY = "checks for derived copies"
    ABOUT_COPIES = "checks of the question"


class Ask(NamedTuple):
    kind: RoundKind
    candidate: Candidate
    question: Question


class Rounds:
    def __init__(self, caller: Caller, repo: str, question: str, plan: JudgePlan, judge: Provider) -> None:
        self.count, self.cache_hits, self.spend = 0, 0, Spend()
        self.halted = False  # by a failure that another round would meet too
        self.asked: Counter[RoundKind] = Counter()
        self.unjudged: Counter[tuple[str, RoundKind]] = Counter()  # by cause
        self._caller, self._repo, self._plan, self._judge = caller, repo, plan, judge
        self._state = state_for(question)
        self._overhead = _FRAMING_TOKENS + estimate_tokens(self._state)
        self._deadline = time.monotonic() + plan.seconds

    def has_time(self) -> bool:
        return self._seconds_left > ROUND_SECONDS

    def fitting(self, reads: Iterable[Ask], side: Iterable[Ask]) -> list[Ask]:
        """The next round: as many of each as there is room for, in order. Neither is consumed any further."""
        room = min(self._plan.rounds[self.count], self._tokens_left) - self._overhead
        extras, used = self._take(side, SIDE_SHARE * room, MAX_QUESTIONS // 10)
        return self._take(reads, room - used, MAX_QUESTIONS - len(extras))[0] + extras

    def put(self, asks: Sequence[Ask]) -> list[tuple[Ask, Answer]]:
        """Those that were answered. It returns by the deadline, and never raises for the judge's sake."""
        self.count += 1
        self.asked.update(ask.kind for ask in asks)
        try:
            judged = self._call(asks)
        except GyrusError as error:
            self.halted = True
            self.unjudged.update((f"{str(error)[:1].lower()}{str(error)[1:]}".rstrip("."), ask.kind) for ask in asks)
            return []
        self.spend += judged.spend
        self.cache_hits += judged.cache_hits
        self.halted = not judged.answers or not _PARTICULAR.issuperset(judged.unjudged.values())
        self.unjudged.update((reason.explanation, asks[int(name)].kind) for name, reason in judged.unjudged.items())
        return [(ask, judged.answers[str(name)]) for name, ask in enumerate(asks) if str(name) in judged.answers]

    @property
    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def _tokens_left(self) -> int:
        return self._plan.tokens - self.spend.input_tokens

    def _take(self, asks: Iterable[Ask], room: float, most: int) -> tuple[list[Ask], float]:
        taken, used = list[Ask](), 0.0
        for ask in asks:
            tokens = estimate_tokens(ask.question)
            size = tokens + self._overhead * max(1 / _REQUEST_QUESTIONS, tokens / _REQUEST_TOKENS)
            if used + size > room or len(taken) == most:
                break
            taken.append(ask)
            used += size
        return taken, used

    def _call(self, asks: Sequence[Ask]) -> Judged:
        # The judge caps a call in dollars. Where a price is known, that holds its retries to the tokens left too.
        dollars = self._plan.dollars - self.spend.cost
        request = JudgeRequest(
            state=self._state,
            questions={str(name): ask.question for name, ask in enumerate(asks)},
            repos=[self._repo],
            priority=Priority.QUESTION,
            deadline=time.time() + self._seconds_left,
            max_cost=max(0, min(dollars, self._judge.cost(self._tokens_left) or dollars)),
        )
        return call(JUDGE, self._caller, request, timeout=max(0, self._seconds_left) + GRACE_SECONDS)

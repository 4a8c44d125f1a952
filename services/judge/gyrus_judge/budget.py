"""What a call may spend, and what it has spent."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gyrus_judge.replies import Success, may_be_billed
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.judge import JUDGE
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.messages.usage import Spend
from gyrus_shared.providers import Provider
from gyrus_shared.providers.caps import cap_objection, holding
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.providers.usage import record_usage


@dataclass
class CallBudget:
    """A request is charged by its estimate as it leaves, so those in flight count, and so does one never answered."""

    provider: Provider
    allowance: float
    cap: Reason  # the one that set the allowance
    _charges: dict[int, Spend] = field(default_factory=dict)

    @property
    def spend(self) -> Spend:
        return sum(self._charges.values(), Spend())

    def affords(self, tokens: int) -> bool:
        if not self.provider.priced and self.allowance <= 0:
            return False  # without a price, the cost is known only after the reply
        return sum(each.cost for each in self._charges.values()) + self.provider.cost(tokens) <= self.allowance

    def charge(self, tokens: int) -> int:
        """Charges the estimate, and returns the receipt with which to settle the real cost."""
        self._charges[receipt := len(self._charges)] = Spend(
            calls=1, input_tokens=tokens, cost=self.provider.cost(tokens)
        )
        return receipt

    def settle(self, receipt: int, reply: Success | ModelUnavailable) -> None:
        if isinstance(reply, Success):
            billed = reply.billed
            tokens = self._charges[receipt].input_tokens if billed.input_tokens is None else billed.input_tokens
            cost = billed.total(self.provider.cost(tokens, billed.output_tokens))
            self._charges[receipt] = Spend(calls=1, input_tokens=tokens, output_tokens=billed.output_tokens, cost=cost)
        elif not may_be_billed(reply):
            self._charges[receipt] = Spend(calls=1)


@contextmanager
def open_budget(caller: Caller, provider: Provider, max_cost: float, most_tokens: int) -> Iterator[CallBudget]:
    """A budget within the call's cap and the month's. What it spends is recorded, however the call ends."""
    with holding(caller, min(max_cost, provider.cost(most_tokens)), JUDGE.timeout) as left:
        budget = CallBudget(provider, min(max_cost, left), Reason.MONTHLY_CAP if left < max_cost else Reason.CALL_CAP)
        if provider.lacks_price and (objection := cap_objection(provider, left)):
            budget = CallBudget(provider, 0, objection.reason)
        try:
            yield budget
        finally:
            record_usage(caller, "judge", provider.model, budget.spend)

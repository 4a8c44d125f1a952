"""One tiny request that tells whether the judge works and, if not, what to do."""

from gyrus_judge.budget import CallBudget
from gyrus_judge.connection import ProviderConnection
from gyrus_judge.packing import CONTROL, Batch
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.checks import Checked, CheckRequest
from gyrus_shared.messages.judge import Answer
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.outbound.errors import ErrorKind
from gyrus_shared.providers import Provider
from gyrus_shared.providers.caps import cap_objection
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.providers.usage import record_usage, remaining_budget


def check(link: ProviderConnection | None, caller: Caller, _request: CheckRequest) -> Checked:
    """Bypasses the cache, the caps, the rate limit and the circuit breaker. A success closes the breaker."""
    if link is None:
        return Checked(ok=False, detail="The judge service has no provider. Set GYRUS_JUDGE where it runs.")
    provider, batch = link.provider, Batch([CONTROL], state_tokens=2)
    if objection := cap_objection(provider, remaining_budget(caller)):
        return Checked(ok=False, detail=objection.explanation)
    budget = CallBudget(provider, allowance=0, cap=Reason.CALL_CAP)
    reply = link.wait_for(link.exchange("A check.", batch, seconds=0))
    budget.settle(budget.charge(batch.tokens), reply)
    record_usage(caller, "judge", provider.model, budget.spend)

    if isinstance(reply, ModelUnavailable):
        return Checked(ok=False, detail=_diagnosis(provider, reply))
    if not all(isinstance(answer, Answer) for answer in reply.answers):
        return Checked(ok=False, detail=_diagnosis(provider, ModelUnavailable("no usable answer", ErrorKind.MALFORMED)))
    detail = f"{reply.model} answers at {provider.host}."
    if provider.lacks_price:
        detail += f" {provider.price_advice}"
    return Checked(ok=True, detail=detail)


def _diagnosis(provider: Provider, failure: ModelUnavailable) -> str:
    if failure.kind is ErrorKind.NO_KEY:
        return str(failure)
    route = ", or no route to it with zero data retention" if provider.name == "openrouter" else ""
    not_the_format = "Check that GYRUS_JUDGE_URL is the whole address of a decision endpoint."
    bad_key = ("refused the key", f"Check {' or '.join(provider.key_variables)}.")
    unfinished = ("did not finish its reply", "Try again later.")
    diagnoses: dict[ErrorKind | None, tuple[str, str]] = {
        ErrorKind.BAD_KEY: bad_key,
        ErrorKind.FORBIDDEN: bad_key,
        ErrorKind.NO_CREDIT: ("says that the credit or the key's budget is spent", "Add some there."),
        ErrorKind.NOT_FOUND: (
            f"has no such address or no model {provider.model}{route}",
            "Check GYRUS_JUDGE_URL and GYRUS_JUDGE_MODEL.",
        ),
        ErrorKind.BLOCKED: ("is behind a firewall that blocked a harmless request", "Check proxies on the way."),
        ErrorKind.RATE_LIMITED: (
            "is limiting the rate",
            "Lower GYRUS_JUDGE_RATE or GYRUS_JUDGE_TOKEN_RATE if it lasts.",
        ),
        ErrorKind.SERVER_ERROR: ("is failing", "Try again later."),
        ErrorKind.UNREACHABLE: ("cannot be reached", "Check GYRUS_JUDGE_URL, the network, proxies and certificates."),
        ErrorKind.LOST: unfinished,
        ErrorKind.TIMED_OUT: unfinished,
        ErrorKind.MALFORMED: ("does not reply in the decision format", not_the_format),
    }
    problem, advice = diagnoses.get(failure.kind, ("rejected a minimal request", not_the_format))
    return f"{provider.host} {problem} ({failure}). {advice}"

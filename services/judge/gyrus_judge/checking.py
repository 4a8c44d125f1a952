"""One tiny request that tells whether the judge works and, if not, what to do."""

from gyrus_judge.budget import Purse
from gyrus_judge.link import Link
from gyrus_judge.packing import CONTROL, Batch
from gyrus_judge.replies import Failure, Fault
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.checks import Checked, CheckRequest
from gyrus_shared.messages.judge import Reason
from gyrus_shared.providers import Provider
from gyrus_shared.providers.usage import record_usage


def check(link: Link | None, caller: Caller, _request: CheckRequest) -> Checked:
    """Passes by the cache, the caps, the rate limit and the circuit breaker, which a success closes."""
    if link is None:
        return Checked(ok=False, detail="The judge service has no provider. Set GYRUS_JUDGE where it runs.")
    provider, batch = link.provider, Batch([CONTROL], state_tokens=2)
    purse = Purse(provider, allowance=0, cap=Reason.CALL_CAP)
    reply = link.wait_for(link.exchange("A check.", batch, seconds=0))
    purse.settle(purse.charge(batch.tokens), reply)
    record_usage(caller, "judge", provider.model, purse.spend)

    if isinstance(reply, Failure):
        return Checked(ok=False, detail=_diagnosis(provider, reply))
    if not all(reply.answers):
        return Checked(ok=False, detail=_diagnosis(provider, Failure(Fault.MALFORMED, "no usable answer")))
    detail = f"{reply.model} answers at {provider.host}."
    if not provider.priced:
        detail += " Its price is unknown, so caps cannot be kept. Set GYRUS_JUDGE_INPUT_PRICE."
    return Checked(ok=True, detail=detail)


def _diagnosis(provider: Provider, failure: Failure) -> str:
    if failure.fault is Fault.NO_KEY:
        return failure.cause
    route = ", or no route to it with zero data retention" if provider.name == "openrouter" else ""
    not_the_format = "Check that GYRUS_JUDGE_URL is the whole address of a decision endpoint."
    problem, advice = {
        Fault.BAD_KEY: ("refused the key", f"Check {' or '.join(provider.key_variables)}."),
        Fault.NO_CREDIT: ("says that the credit or the key's budget is spent", "Add some there."),
        Fault.NOT_FOUND: (
            f"has no such address or no model {provider.model}{route}",
            "Check GYRUS_JUDGE_URL and GYRUS_JUDGE_MODEL.",
        ),
        Fault.BLOCKED: ("is behind a firewall that blocked a harmless request", "Check proxies on the way."),
        Fault.RATE_LIMITED: ("is limiting the rate", "Lower GYRUS_JUDGE_RATE or GYRUS_JUDGE_TOKEN_RATE if it lasts."),
        Fault.SERVER_ERROR: ("is failing", "Try again later."),
        Fault.UNREACHABLE: ("cannot be reached", "Check GYRUS_JUDGE_URL, the network, proxies and certificates."),
        Fault.LOST: ("did not finish its reply", "Try again later."),
        Fault.MALFORMED: ("does not reply in the decision format", not_the_format),
    }.get(failure.fault, ("rejected a minimal request", not_the_format))
    return f"{provider.host} {problem} ({failure.cause}). {advice}"

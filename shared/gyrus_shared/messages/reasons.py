"""Why the judge or the writer gave no answer."""

from enum import StrEnum


class Reason(StrEnum):
    OFF = "off"
    LOCAL_ONLY = "local_only"
    CALL_CAP = "call_cap"
    MONTHLY_CAP = "monthly_cap"
    NO_PRICE = "no_price"
    BUSY = "busy"
    DEADLINE = "deadline"
    UNAVAILABLE = "unavailable"
    MALFORMED = "malformed"
    TOO_LARGE = "too_large"
    BLOCKED = "blocked"
    REFUSED = "refused"
    CUT_OFF = "cut_off"
    BAD_KEY = "bad_key"
    NO_CREDIT = "no_credit"
    REJECTED = "rejected"

    @property
    def transient(self) -> bool:
        """Whether the same request may well be answered a little later."""
        return self in (Reason.BUSY, Reason.DEADLINE, Reason.UNAVAILABLE, Reason.MALFORMED)

    @property
    def is_about_the_text(self) -> bool:
        """This text will never be answered, but others may be."""
        return self in (Reason.TOO_LARGE, Reason.BLOCKED, Reason.REFUSED, Reason.CUT_OFF)

    @property
    def explanation(self) -> str:
        """For the judge. The writer gives a sentence of its own with each."""
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Reason.OFF: "no judge is configured",
    Reason.LOCAL_ONLY: "the repository is local-only",
    Reason.CALL_CAP: "the call's spending cap was reached",
    Reason.MONTHLY_CAP: "the monthly spending cap was reached",
    Reason.NO_PRICE: "a spending cap is set, and the judge has no known price (GYRUS_JUDGE_INPUT_PRICE)",
    Reason.BUSY: "the wait for the judge's rate limit would pass the deadline",
    Reason.DEADLINE: "the judge did not answer in time",
    Reason.UNAVAILABLE: "the judge's provider is failing or cannot be reached",
    Reason.MALFORMED: "the judge's reply held no usable answer",
    Reason.TOO_LARGE: "the text is too long for the judge",
    Reason.BLOCKED: "the provider's firewall blocked the text",
    Reason.REFUSED: "the judge declined to answer",
    Reason.CUT_OFF: "the judge's reply was cut off",
    Reason.BAD_KEY: "the judge's key is missing or was refused",
    Reason.NO_CREDIT: "the account with the judge's provider is out of credit",
    Reason.REJECTED: "the judge's provider rejected the request",
}

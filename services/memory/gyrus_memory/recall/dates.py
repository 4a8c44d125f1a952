"""Time in a query: the period that it names, and whether it asks for one."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

DAY = 86_400
DAYS_LATE, DAYS_EARLY = 7, 1.5  # things are written down after they happen more often than before

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS)
_YEAR, _NTH = r"(?:19|20)\d\d", "(?:st|nd|rd|th)?"
_ISO = re.compile(rf"(?<![\w-])({_YEAR})-(\d\d)(?:-(\d\d))?(?![\w-])")
_WRITTEN = re.compile(
    rf"\b(?:(?P<cue>in|during|since|of) |(?P<before>\d\d?){_NTH} (?:of )?)?(?P<month>{_MONTH})\b\.?"
    rf"(?: (?P<after>\d\d?){_NTH}\b)?(?:,? ?(?P<year>{_YEAR})\b)?"
)
_BARE_YEAR = re.compile(rf"\b(?:in|during|of) ({_YEAR})\b")
_RELATIVE = re.compile(r"\b(?:today|yesterday|(?:this|last) (?:week|month|year))\b")
_RECENT_DAYS = re.compile(r"\b(?:(?:last|past) (?P<span>\d{1,3}) days|(?P<ago>\d{1,3}) days? ago)\b")
_ASKS_WHEN = re.compile(r"\s*(?:(?:since |until )?when|how long|(?:on |in )?(?:what|which) (?:day|date|month|year))\b")
_TELLS_WHEN = re.compile(
    r"\b(?:yesterday|today|tomorrow|tonight|ago|(?:last|next|this|every) (?:week|month|quarter|year|night|morning)"
    rf"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|{'|'.join(name for name in MONTHS if name != 'may')}"
    rf"|{_YEAR}\b|\d\d?:\d\d)"
)


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime

    def holds(self, seconds: NDArray[np.float64]) -> NDArray[np.bool_]:
        return (seconds >= self.start.timestamp()) & (seconds < self.end.timestamp())

    def nearness(self, seconds: NDArray[np.float64]) -> NDArray[np.float64]:
        """1 for times within it, falling to 0 on either side."""
        late, early = (seconds - self.end.timestamp()) / DAYS_LATE, (self.start.timestamp() - seconds) / DAYS_EARLY
        nearness: NDArray[np.float64] = np.exp(-np.clip(np.maximum(late, early) / DAY, 0, 50))
        return nearness


def asks_when(query: str) -> bool:
    return bool(_ASKS_WHEN.match(query.lower()))


def tells_when(text: str) -> bool:
    return bool(_TELLS_WHEN.search(text.lower()))


def period_in(query: str, now: datetime) -> Period | None:
    """The first day, month or year that it names, in UTC. A date with no year is the latest such date."""
    query, now = query.lower(), now.astimezone(UTC)
    try:
        if found := _ISO.search(query):
            return _calendar(int(found[1]), int(found[2]), int(found[3] or 0))
        for found in _WRITTEN.finditer(query):
            day = int(found["before"] or found["after"] or 0)
            if day or found["year"] or found["cue"]:  # "may" and "march" alone are verbs
                month = [name[:3] for name in MONTHS].index(found["month"][:3]) + 1
                return _calendar(int(found["year"] or now.year - ((month, day) > (now.month, now.day))), month, day)
        if found := _BARE_YEAR.search(query):
            return _calendar(int(found[1]))
        if found := _RECENT_DAYS.search(query):
            today = _calendar(now.year, now.month, now.day)
            start = today.start - timedelta(days=int(found["span"] or found["ago"]))
            return Period(start, today.end if found["span"] else start + timedelta(days=1))
        return _relative(found[0], now) if (found := _RELATIVE.search(query)) else None
    except (ValueError, OverflowError):  # 31 February
        return None


def without_dates(query: str) -> str:
    for pattern in (_ISO, _WRITTEN, _BARE_YEAR, _RECENT_DAYS, _RELATIVE):
        query = pattern.sub(" ", query.lower())
    return query


def _calendar(year: int, month: int = 0, day: int = 0) -> Period:
    start = datetime(year, month or 1, day or 1, tzinfo=UTC)
    if day:
        return Period(start, start + timedelta(days=1))
    return Period(start, (start + timedelta(days=31 if month else 366)).replace(day=1))


def _relative(phrase: str, now: datetime) -> Period:
    back = phrase.startswith(("last", "yesterday"))
    if phrase.endswith("year"):
        return _calendar(now.year - back)
    if phrase.endswith("month"):
        within = now.replace(day=1) - timedelta(days=back)
        return _calendar(within.year, within.month)
    today = _calendar(now.year, now.month, now.day).start
    days, into = (7, now.weekday()) if phrase.endswith("week") else (1, 0)
    start = today - timedelta(days=into + days * back)
    return Period(start, start + timedelta(days=days))

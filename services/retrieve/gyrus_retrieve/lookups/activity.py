"""How a timeline's commits spread over time."""

import time

import numpy as np
from numpy.typing import NDArray

from gyrus_retrieve.caches import WorkerCache
from gyrus_retrieve.context import Context, looking_at
from gyrus_retrieve.lookups.timeline import select_commits
from gyrus_shared.database import fetch_binary
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Activity, InRange, Period, Unit

MAX_PERIODS = 260

Numbers = NDArray[np.int64]

_TIMES = "SELECT hash, extract(epoch FROM committed_at)::bigint FROM commits WHERE repo_id = %s"
_DAY = 86_400
# Finest first, with numpy's name and the seconds by which it starts late: its weeks start on Thursday, as 1970 did.
_UNITS: dict[Unit, tuple[str, int]] = {
    "hour": ("h", 0),
    "day": ("D", 0),
    "week": ("W", 3 * _DAY),
    "month": ("M", 0),
    "year": ("Y", 0),
}


_times = WorkerCache[Numbers]("commit times", 2_000_000, len)


def activity(caller: Caller, request: InRange) -> Activity:
    with looking_at(caller, request.repo, request.at, history=True) as context:
        numbers = select_commits(context, request.from_commit, request.file).numbers
        if not numbers:
            return Activity(**context.reply(), unit="day", periods=[], total=0)
        times = _commit_times(context)
        unit = next(unit for unit in _UNITS if np.ptp(_periods(times[numbers], unit)) < MAX_PERIODS)
        return Activity(
            **context.reply(), unit=unit, periods=_counted(context, numbers, times, unit), total=len(numbers)
        )


def _commit_times(context: Context) -> Numbers:
    """By commit number. A date before 1970 or in the future is a wrong clock, and would squeeze all the others."""

    def read() -> Numbers:
        seconds = dict(fetch_binary(context.db, _TIMES, [context.repo.id]))
        return np.array([seconds[commit] for commit in context.ancestry.hashes], np.int64)

    times = _times.get_or_make(context.ancestry.key_for(), read)
    return times.clip(0, int(time.time()) + _DAY)


def _periods(times: Numbers, unit: Unit) -> Numbers:
    name, late = _UNITS[unit]
    return (times + late).astype("datetime64[s]").astype(f"datetime64[{name}]").astype(np.int64)


def _counted(context: Context, numbers: list[int], times: Numbers, unit: Unit) -> list[Period]:
    (name, late), period_of = _UNITS[unit], _periods(times, unit)
    used, offsets, counts = np.unique(period_of[numbers], return_index=True, return_counts=True)
    found = {period: (count, offset) for period, count, offset in zip(used, counts, offsets, strict=True)}
    line: int | None = context.ancestry.numbers[context.commit]
    periods = []
    for period in range(used[-1], used[0] - 1, -1):
        while line is not None and period_of[line] > period:
            line = next(iter(context.ancestry.parents[line]), None)
        start = np.array(period, f"datetime64[{name}]").astype("datetime64[s]") - np.timedelta64(late, "s")
        count, offset = found.get(period, (0, None))
        head = None if line is None else context.ancestry.hashes[line]
        periods.append(Period(start=f"{start}Z", commits=count, offset=offset, head=head))
    return periods[::-1]

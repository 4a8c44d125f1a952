"""Follows links outwards from what changed, nearest first."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gyrus_retrieve.graph import Site, Source
from gyrus_retrieve.impact.links import ImpactLink
from gyrus_retrieve.impact.testing import is_test, is_test_file

# Doubts compound, and after a few of them nearly everything reaches everything. A guess by name counts for all.
MAX_LEAPS = 3
_LEAPS = {"callback": 1, "implicit": 1, "dispatch": 1, "name": MAX_LEAPS, "member": MAX_LEAPS}


class ImpactStep(NamedTuple):
    """How a symbol was reached."""

    site: Site
    line: int
    depth: int = 0
    via: str = ""
    kind: Literal["call", "reference"] = "reference"
    how: str = "changed"  # or, if it is only possible, the first doubt on the way
    is_resolved: bool = True
    leaps: int = 0
    via_file: str = ""

    def followed(self, link: ImpactLink) -> "ImpactStep":
        return ImpactStep(
            link.site,
            link.line,
            self.depth + 1,
            self.site.symbol or self.site.path,
            link.kind,
            link.how if self.is_resolved else self.how,
            self.is_resolved and link.is_resolved,
            self.leaps + _leaps_of(link),
            self.site.path,
        )

    @property
    def doubt(self) -> tuple[bool, int]:
        return not self.is_resolved, self.leaps


@dataclass
class Reach:
    callers: list[ImpactStep] = field(default_factory=list)
    tests: list[ImpactStep] = field(default_factory=list)
    unfollowed: list[ImpactStep] = field(default_factory=list)  # for want of budget
    too_deep: list[ImpactStep] = field(default_factory=list)
    too_doubtful: list[ImpactStep] = field(default_factory=list)  # and so not listed


def walk(links_into: Callable[[Site], Sequence[ImpactLink] | None], starts: Iterable[ImpactStep], depth: int) -> Reach:
    """A symbol is given once, by its least doubtful way and then its shortest. `starts` may be at depth 0 or 1."""
    reach, best = Reach(), dict[Site, ImpactStep]()
    known: dict[Site, Sequence[ImpactLink] | None] = {}
    waiting = list(starts)
    while waiting:
        level, waiting = sorted(waiting, key=lambda step: (step.depth, step.doubt, not step.site.symbol)), []
        for step in level:
            if step.site in best and best[step.site].doubt <= step.doubt:
                continue
            if step.leaps > MAX_LEAPS:
                reach.too_doubtful.append(step)
                continue
            best[step.site] = step
            if _is_end(step):
                continue
            if step.depth >= depth:
                reach.too_deep.append(step)
                continue
            if step.site not in known:
                known[step.site] = links_into(step.site)
                if known[step.site] is None:
                    reach.unfollowed.append(step)
            waiting += map(step.followed, known[step.site] or ())
    steps = sorted(best.values(), key=lambda step: (step.depth, step.site.path, step.line))
    reach.too_doubtful = [step for step in reach.too_doubtful if step.site not in best]
    reach.callers = [step for step in steps if step.depth and not is_test(step.site)]
    reach.tests = _tests(steps, {site for site, links in known.items() if links})
    return reach


def _leaps_of(link: ImpactLink) -> int:
    """Where types are declared they limit dispatch, and layers of interfaces are the usual way to call."""
    return 0 if link.how == "dispatch" and not link.site.source.dialect.is_dynamic else _LEAPS.get(link.how, 0)


def _is_end(step: ImpactStep) -> bool:
    """Nothing calls a test, nor the code outside a file's symbols."""
    return is_test(step.site) or (step.depth > 0 and not step.site.symbol)


def _tests(steps: list[ImpactStep], used: set[Site]) -> list[ImpactStep]:
    """Surest first. What nothing uses in a file of tests, such as a set-up method, stands for the whole file."""
    steps = sorted(steps, key=lambda step: step.doubt)
    whole: dict[Source, ImpactStep] = {}
    for step in steps:
        if step.site not in used and not is_test(step.site) and is_test_file(step.site.source):
            whole.setdefault(step.site.source, step)
    wanted = set(whole.values())
    return [step for step in steps if is_test(step.site) or step in wanted]

"""The tests that reach the changed code, a finding for each file."""

from collections import defaultdict
from collections.abc import Iterator

from gyrus_retrieve.impact.changes import NetChange
from gyrus_retrieve.impact.links import ImpactLinks, WorkBudget
from gyrus_retrieve.impact.testing import is_test
from gyrus_retrieve.impact.walk import ImpactStep, walk
from gyrus_retrieve.lookups.unsearched import examples
from gyrus_shared.messages.findings import Found
from gyrus_shared.messages.impact import MAX_DEPTH

MAX_FILES = 10
VISITS = 2_000  # half of what `impact` may spend, since the nearest tests are found first


def tests_to_run(change: NetChange) -> Iterator[Found]:
    """Surest and nearest first."""
    starts = [ImpactStep(site, site.name_line) for site in change.present if site.source.family]
    reach = walk(ImpactLinks(change.context.graph, WorkBudget(VISITS)).into, starts, MAX_DEPTH)
    by_file = defaultdict(list)
    for step in reach.tests:
        by_file[step.site.path].append(step)
    listed = list(by_file.items())[:MAX_FILES]
    for path, steps in listed:
        names = [step.site.symbol for step in steps if is_test(step.site)]
        message = f"Run {examples(names) if len(names) == len(steps) else 'all its tests'}."
        if path == listed[-1][0] and (len(by_file) > MAX_FILES or reach.unfollowed):
            message += " Other files reach the change too, or may: `impact` lists them."
        yield Found(rule="tests-to-run", file=path, line=steps[0].site.name_line, message=message, changed_file="")

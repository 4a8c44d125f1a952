"""Gathers the findings about the change between two revisions."""

from collections import defaultdict
from collections.abc import Iterable

from gyrus_retrieve.context import Context, looking_at
from gyrus_retrieve.findings.breakage import broken_by
from gyrus_retrieve.findings.companions import absent_companions
from gyrus_retrieve.findings.comparison import Comparison, found_of
from gyrus_retrieve.findings.elsewhere import broken_elsewhere
from gyrus_retrieve.findings.fixes import undone_fixes
from gyrus_retrieve.findings.noted import notes_about
from gyrus_retrieve.findings.reach import tests_to_run
from gyrus_retrieve.impact.changes import by_range
from gyrus_shared.errors import NotReady
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.findings import MAX_PER_RULE, Checked, CheckRequest, Found

MAX_FILES = 2_000  # of code, that are compared
# Advice about what else to change or to run is for a piece of work, and says nothing about a whole release.
MAX_ADVISED_FILES = 100


def check_change(caller: Caller, request: CheckRequest) -> Checked:
    with looking_at(caller, request.repo, request.at) as after:
        change = by_range(after, request.from_commit, None)
        if (before := change.before) is None or not (paths := _changed_paths(before, after)):
            return Checked(found=[], warnings=[])
        graphs, warnings = (before.graph, after.graph), list[str]()
        code = [path for path in paths if _is_code(before, path) or _is_code(after, path)]
        if not all(each.snapshot and each.snapshot.has_uses for each in (before, after)):
            raise NotReady(f"The calls in {after.repo.name} are still being read.")
        comparison = Comparison(*graphs, code if len(code) <= MAX_FILES else [])
        found = [found_of(each) for each in broken_by(comparison)]
        found += notes_about(change, before, paths)
        if len(paths) <= MAX_ADVISED_FILES:
            found += [*undone_fixes(before, after, paths), *absent_companions(before, after, paths)]
            found += tests_to_run(change)
        elif len(code) <= MAX_FILES:
            warnings.append(f"Over {MAX_ADVISED_FILES} files changed, so no undone fix, companion or test is named.")
        else:
            warnings.append(f"Over {MAX_FILES:,} files of code changed, so the only findings are notes.")
        found += broken_elsewhere(comparison, before, after)
    return Checked(found=_capped(found), warnings=warnings)


def _changed_paths(before: Context, after: Context) -> list[str]:
    old, new = before.files.manifest, after.files.manifest
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))


def _is_code(context: Context, path: str) -> bool:
    return (source := context.graph.sources.get(path)) is not None and bool(source.family)


def _capped(found: Iterable[Found]) -> list[Found]:
    """Notes are not counted, since the count would tell of those that a reader may not see."""
    alike = defaultdict(list)
    for each in found:
        alike[each.rule, each.other_repo_id, each.note_id].append(each)
    for group in (group for group in alike.values() if len(group) > MAX_PER_RULE):
        group[MAX_PER_RULE - 1].message += f" {len(group) - MAX_PER_RULE:,} more like it are not listed."
    return [each for group in alike.values() for each in group[:MAX_PER_RULE]]

"""Whether a note's code is, at some commit, still what the note was about.

Text decides that, and history only says where to look and whom to blame. A note written on a branch therefore holds
after a squash or a rebase, and one whose code was changed and changed back holds again. One written about uncommitted
code holds for everyone once that code is committed.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from gyrus_retrieve.context import Context
from gyrus_retrieve.history.commits import authorship
from gyrus_retrieve.history.uncommitted import authorship_of
from gyrus_retrieve.notes.code_history import CodeHistory, Step, histories_of
from gyrus_retrieve.notes.resplitting import as_split_now
from gyrus_retrieve.notes.versions import Address, version_at, version_in
from gyrus_shared.messages.anchors import Anchor, Change, Standing, Version

STEPS_READ = 30  # versions that are opened to find the one to blame
SUBJECT_CHARS = 120


class AnchorCheck(NamedTuple):
    standing: Standing
    version: Version  # what the commit holds, which is nothing if it has no fingerprint


def check_anchors(context: Context, anchors: Sequence[Anchor]) -> list[AnchorCheck]:
    found: dict[int, AnchorCheck] = {}
    for number, anchor in enumerate(anchors):
        last = _last_seen(anchor)
        if (version := version_at(context, Address(last.file, last.def_key))) and _matches_a_version(anchor, version):
            found[number] = _result(context, "current", version)
    rest = [number for number in range(len(anchors)) if number not in found]
    if rest and context.overlay:
        beneath = check_anchors(context.at(context.commit), [anchors[number] for number in rest])
        found |= {n: _into_overlay(context, anchors[n], check) for n, check in zip(rest, beneath, strict=True)}
    elif rest:
        followed = [as_split_now(context, anchors[number]) for number in rest]
        histories = histories_of(context, [_last_seen(anchor) for anchor in followed])
        found |= {
            n: _follow(context, anchor, history) for n, anchor, history in zip(rest, followed, histories, strict=True)
        }
    return [found[number] for number in range(len(anchors))]


def _follow(context: Context, anchor: Anchor, history: CodeHistory) -> AnchorCheck:
    gone = _last_seen(anchor).model_copy(update={"commit": context.commit, "fingerprint": None})
    version = next(filter(None, (version_at(context, address) for address in history.addresses)), gone)
    numbers, past = context.ancestry.numbers, context.past()
    known = [each for each in anchor.versions if each.commit in numbers]
    earlier = sorted((each for each in known if past[numbers[each.commit]]), key=lambda each: numbers[each.commit])
    if _matches_a_version(anchor, version) and (version.fingerprint or (earlier and not earlier[-1].fingerprint)):
        return _result(context, "current", version)

    since = earlier[-1].commit if earlier else known[0].commit if known else None
    unseen = context.ancestry.up_to(context.commit, since)
    steps = [step for step in history.steps if unseen[step.commit]]
    if anchor.versions[-1].uncommitted and not any(step.edited for step in steps):
        return _before_its_commit(context, anchor, version)
    is_fully_known = not (unseen & (context.ancestry.pending | context.ancestry.cut)).any()
    is_untouched = is_fully_known and not any(step.edited for step in steps)
    if is_untouched and earlier and earlier[-1].fingerprint and version.fingerprint:
        # The code is as it was, so its stored text differs only because a later release masks or splits it otherwise.
        return _result(context, "current", version)
    culprit = _step_to_blame(context, anchor, steps, version) if known else steps[-1] if steps else None
    if known and not earlier and not culprit:
        return _result(context, "elsewhere", version)
    # Until the history is indexed, or if it never is, the commit itself is the nearest that can be named.
    commit = context.ancestry.hashes[culprit.commit] if culprit else context.commit
    return _result(context, "changed" if version.fingerprint else "gone", version, _change(context, commit))


def _before_its_commit(context: Context, anchor: Anchor, version: Version) -> AnchorCheck:
    """The note was last vouched for in a working tree, and nothing of that has reached this commit."""
    if earlier := anchor.versions[:-1]:
        return check_anchors(context, [anchor.model_copy(update={"versions": earlier})])[0]
    if not version.fingerprint:  # even the names of uncommitted code are their author's alone
        return AnchorCheck(Standing(state="elsewhere", def_key=version.def_key, file="", symbol=""), version)
    return _result(context, "elsewhere", version)


def _into_overlay(context: Context, anchor: Anchor, beneath: AnchorCheck) -> AnchorCheck:
    """Takes what was found at the commit one step further."""
    assert context.overlay
    was = beneath.version
    if not context.is_uncommitted(was.file):
        return beneath
    version = version_at(context, _moved_by_overlay(context, Address(was.file, was.def_key)))
    if version and _matches_a_version(anchor, version):
        return _result(context, "current", version)
    if not version and not was.fingerprint:
        return beneath
    version = version or was.model_copy(update={"fingerprint": None, "uncommitted": True})
    is_of_other_branch = beneath.standing.state == "elsewhere" and not anchor.versions[-1].uncommitted
    if version.fingerprint == was.fingerprint or is_of_other_branch:
        return _result(context, beneath.standing.state, version, beneath.standing.changed_by)
    if _matches_a_version(anchor, version):  # it was confirmed with the code deleted
        return _result(context, "current", version)
    step = authorship_of(context.overlay)
    change = beneath.standing.changed_by or Change(commit=step.commit, author=step.author, date=step.date, subject="")
    return _result(context, "changed" if version.fingerprint else "gone", version, change)


def _moved_by_overlay(context: Context, address: Address) -> Address:
    assert context.overlay
    if address.is_file:
        paths = (file.path for file in context.overlay.files if file.old_path == address.path)
        return Address.of_file(next(paths, address.path))
    moves = (Address(each.path, each.def_key) for each in context.uncommitted if each.old_key == address.def_key)
    return next(moves, address)


def _step_to_blame(context: Context, anchor: Anchor, steps: list[Step], version: Version) -> Step | None:
    """The deletion or else, of the steps since the code was last as vouched for, the first."""
    if not version.fingerprint:
        return next((step for step in reversed(steps) if step.blob is None), None)
    for number, step in reversed(list(enumerate(steps[:STEPS_READ]))):
        if (then := version_in(context, step.address, step.blob)) and _matches_a_version(anchor, then):
            # If the last step is innocent, a merge brought in an edit from before it.
            return (
                steps[number + 1] if number + 1 < len(steps) else _step_to_blame(context, anchor, steps[:-1], version)
            )
    return steps[0] if steps else None


def _last_seen(anchor: Anchor) -> Version:
    return next((version for version in reversed(anchor.versions) if version.fingerprint), anchor.versions[0])


def _matches_a_version(anchor: Anchor, version: Version) -> bool:
    return any(version.fingerprint == vouched.fingerprint for vouched in anchor.versions)


def _result(
    context: Context,
    state: Literal["current", "changed", "gone", "elsewhere"],
    version: Version,
    change: Change | None = None,
) -> AnchorCheck:
    blob = context.files.blob(version.file) if version.fingerprint else None
    standing = Standing(
        state=state, def_key=version.def_key, file=version.file, symbol=version.symbol, blob=blob, changed_by=change
    )
    return AnchorCheck(standing, version)


def _change(context: Context, commit: str) -> Change:
    written = authorship(context.db, context.repo, [commit])[commit]
    subject = written.message.partition("\n")[0][:SUBJECT_CHARS]
    return Change(commit=commit, author=written.author, date=written.date, subject=subject)

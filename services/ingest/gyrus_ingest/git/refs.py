"""A repository's branches and tags, and which branch is the default."""

import re
from dataclasses import dataclass
from pathlib import Path

from gyrus_ingest.git.command import git, git_or_nothing
from gyrus_ingest.git.objects import Objects
from gyrus_shared.errors import BadInput, NotFound
from gyrus_shared.index.revisions import parse_moment
from gyrus_shared.source.decoding import decode_name

MAX_NAME_CHARS = 600

_PULL_REQUEST = re.compile(r"refs/remotes/[^/]+/(pr|pull|merge-requests)/\d+")


@dataclass(frozen=True)
class GitRefs:
    commits: dict[str, str]  # by full ref name, and HEAD
    default_branch: str | None
    tip: str
    checked_out: list[str]  # the HEAD of each worktree

    @property
    def targets(self) -> list[str]:
        """The commits that keep a history alive."""
        return list(dict.fromkeys([*self.commits.values(), *self.checked_out]))


def read_refs(folder: Path, objects: Objects, keep_default: str | None = None) -> GitRefs:
    listing = git(
        folder, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"
    )
    targets = {name: oid for oid, _, name in (decode_name(line).partition(" ") for line in listing.splitlines())}
    targets["HEAD"] = git_or_nothing(folder, "rev-parse", "--verify", "HEAD").decode()
    commits = {
        name: str(commit.id)
        for name, oid in targets.items()
        if oid and len(name) <= MAX_NAME_CHARS and not _PULL_REQUEST.match(name) and (commit := objects.commit(oid))
    }
    if not commits:
        raise BadInput("The repository has no branch or tag with a commit that git can read.")
    default = kept if (kept := f"refs/heads/{keep_default or ''}") in commits else _default_ref(folder, commits)
    commits.setdefault("HEAD", commits[default])

    worktrees = re.findall(rb"^HEAD (\w{40})$", git_or_nothing(folder, "worktree", "list", "--porcelain"), re.MULTILINE)
    checked_out = [oid for oid in map(bytes.decode, worktrees) if objects.commit(oid)]
    branch = default.removeprefix("refs/heads/") if default.startswith("refs/heads/") else None
    return GitRefs(commits, branch, commits[default], checked_out)


def _default_ref(folder: Path, commits: dict[str, str]) -> str:
    """A clone's HEAD is wherever its user is working, so its origin's opinion comes first."""
    origins = decode_name(git_or_nothing(folder, "symbolic-ref", "refs/remotes/origin/HEAD"))
    candidates = [
        origins.replace("refs/remotes/origin/", "refs/heads/", 1),
        decode_name(git_or_nothing(folder, "symbolic-ref", "HEAD")),
        origins,
        "refs/heads/main",
        "refs/heads/master",
        "HEAD",
        *commits,
    ]
    return next(name for name in candidates if name in commits)


def find_revision(folder: Path, refs: GitRefs, revision: str) -> str:
    """A revision that may not be indexed yet, so git has to be asked."""
    for spelling in (revision, f"origin/{revision}"):
        if found := git_or_nothing(folder, "rev-parse", "--verify", "--end-of-options", f"{spelling}^{{commit}}"):
            return found.decode()
    if moment := parse_moment(revision):
        before = f"--min-age={max(0, int(moment.timestamp()))}"
        if found := git_or_nothing(folder, "rev-list", "-1", "--first-parent", before, refs.tip):
            return found.decode()
        raise NotFound(f"The default branch has no commit as early as {revision}.")
    raise NotFound(f"Unknown or ambiguous revision {revision!r}.")

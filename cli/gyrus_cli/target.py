"""Which repository and commit a command means, given where it was run."""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

from gyrus_cli.checkout import Checkout, same_place, with_paths_from_top, worktree
from gyrus_cli.client import Gateway
from gyrus_cli.indexing import wait_for_first_answer, wait_to_catch_up, when_indexed
from gyrus_cli.render.text import count, note
from gyrus_cli.working_tree.sending import Tell, overlay_of
from gyrus_shared.errors import GyrusError, NotFound, NotReady
from gyrus_shared.overlay_terms import is_overlay
from gyrus_shared.rest import Json, segment
from gyrus_shared.settings import settings

ANCESTORS_TRIED = 1000

_FROM_HEAD = re.compile(r"(HEAD|@)([~^].*)?")
_PLAIN = re.compile(r"[\w.-]+", re.ASCII)


@dataclass(frozen=True)
class Target:
    repo: str | None
    at: str | None
    warnings: list[str] = field(default_factory=list)
    checked_out: bool = False  # the working directory is a checkout of this repository
    is_working_tree: bool = False  # `at` stands for the files on disk
    is_behind: bool = False  # `at` is only an ancestor of the commit that was meant

    def ask(self, send: Callable[[str, Json], Json], path: str, **fields: Any) -> Json:
        """Waits if indexing has not reached the revision yet."""
        fields = with_paths_from_top(fields) if self.checked_out else fields
        reply = when_indexed(lambda: send(path, {"repo": self.repo, "at": self.at, **fields}))
        return reply | {"warnings": [*self.warnings, *reply.get("warnings", [])]} if self.warnings else reply


def await_target(
    gateway: Gateway, name: str | None, at: str | None, *, index_if_new: bool = False, committed: bool = False
) -> Target:
    """`find_target` for a command, which shows progress whenever it waits for the index."""
    gateway.wants_progress = True
    return when_indexed(lambda: find_target(gateway, name, at, index_if_new=index_if_new, committed=committed))


def find_target(
    gateway: Gateway,
    name: str | None,
    at: str | None,
    *,
    index_if_new: bool = False,
    committed: bool = False,
    tell: Tell = note,
) -> Target:
    """In a checkout, no `at` means the working tree or, with `committed`, HEAD."""
    if not (checkout := Checkout.here()):
        return Target(name, at)
    if repo := indexed_as(gateway, checkout, name):
        return target_in(gateway, checkout, repo, at or ("HEAD" if committed else None), tell)
    if name is not None:
        return Target(name, at)
    if not (index_if_new and gateway.is_local):
        raise not_indexed(checkout)
    first = checkout.commit(at or "HEAD") or at
    repo = gateway.post("/api/repos", {"source": checkout.source, "first": first})
    wait_for_first_answer(gateway, repo["name"])
    target = Target(repo["name"], first, checked_out=True)
    return target if at or committed else _with_working_tree(gateway, repo, target, tell)


def target_among(gateway: Gateway, names: Collection[str], at: str | None, tell: Tell = note) -> Target:
    """The target for several repositories, or "*": each one's tip, or the checkout's overlay if it has one."""
    checkout = None if at or not settings().working_tree else Checkout.here()
    if checkout and (repo := indexed_as(gateway, checkout)) and ("*" in names or repo["name"] in names):
        with suppress(NotFound, NotReady):
            target = target_in(gateway, checkout, repo, None, tell)
            return target if is_overlay(target.at) else Target(None, None, target.warnings * (not target.is_behind))
    return Target(None, at)


def not_indexed(checkout: Checkout) -> NotFound:
    return NotFound(f"{checkout.source} is not indexed. Run `gyrus index`, or name a repository with --repo.")


def target_in(gateway: Gateway, checkout: Checkout, repo: Json, at: str | None, tell: Tell = note) -> Target:
    """The target of a command that is run in a checkout that is indexed as `repo`."""
    target = _commit_in(gateway, checkout, repo, at)
    return target if at else _with_working_tree(gateway, repo, target, tell)


def _with_working_tree(gateway: Gateway, repo: Json, target: Target, tell: Tell) -> Target:
    """An answer from the commit alone is better than none, if it says so."""
    has_overlays = "include" in repo  # a server that has not been upgraded lacks both this field and overlays
    if not (settings().working_tree and has_overlays and target.at and (root := worktree())):
        return target
    try:
        overlay = overlay_of(gateway, repo, root, target.at, is_ahead=target.is_behind, tell=tell)
    except NotReady:
        raise
    except GyrusError as error:
        return replace(target, warnings=[*target.warnings, f"Your uncommitted changes are left out. {error}"])
    return Target(target.repo, overlay or target.at, checked_out=True, is_working_tree=True)


def _commit_in(gateway: Gateway, checkout: Checkout, repo: Json, at: str | None) -> Target:
    """The local stack first catches up with the checkout."""
    commit = checkout.commit(at or "HEAD")
    if gateway.is_local and repo["source"] == checkout.source:
        if commit and commit != repo["commit"] and not known_commits(gateway, repo, [commit]):
            gateway.post(
                "/api/repos", {"source": repo["source"], "name": repo["name"], "first": commit, "keep_scope": True}
            )
            (wait_to_catch_up if repo["commit"] else wait_for_first_answer)(gateway, repo["name"])
        return Target(repo["name"], commit or at, checked_out=True)
    if commit and _FROM_HEAD.fullmatch(at or "HEAD"):
        return _newest_shared(gateway, checkout, repo, commit)
    return Target(repo["name"], at, checked_out=True)


def indexed_as(gateway: Gateway, checkout: Checkout, name: str | None = None) -> Json | None:
    """The checkout's repository on the server, by its path or else by its remotes. With `name`, only that one."""
    namesakes = cache(partial(_repos_with_source_like, gateway))
    try:
        repos = [gateway.get(f"/api/repos/{segment(name)}")] if name else namesakes(_ending(checkout.source))
    except NotFound:
        return None
    if found := next((repo for repo in repos if repo["source"] == checkout.source), None):
        return found
    for url in checkout.remotes():
        for repo in repos if name else namesakes(_ending(url)):
            if same_place(url, repo["source"]):
                return repo
    if not gateway.is_local or (name and not _is_missing_folder(repos[0]["source"])):
        return None
    moved = _follow_move(gateway, checkout)
    return moved if moved and name in (None, moved["name"]) else None


def _is_missing_folder(source: str) -> bool:
    return source.startswith("/") and not os.path.isdir(source)  # noqa: PTH112 (never raises)


def _follow_move(gateway: Gateway, checkout: Checkout) -> Json | None:
    """A request to catch up adds no repository, but it does find one whose folder has moved here."""
    try:
        return gateway.post("/api/repos", {"source": checkout.source, "keep_scope": True})
    except GyrusError:
        return None


def _ending(source: str) -> str:
    return "".join(_PLAIN.findall(source.lower().rstrip("/").removesuffix(".git"))[-1:])


def _repos_with_source_like(gateway: Gateway, ending: str) -> list[Json]:
    """A few repositories, including any whose source ends that way. Asking for the status of all would be slow."""
    repos = gateway.every_page("/api/repos", "repos", {"search": ending or None})["repos"]
    # One that has gone from its forge may share its URL with a successor.
    return sorted(repos, key=lambda repo: repo.get("upstream") == "missing")


def _newest_shared(gateway: Gateway, checkout: Checkout, repo: Json, commit: str) -> Target:
    """Unpushed work is normal, and the server has none of it."""
    if commit == repo["commit"]:
        return Target(repo["name"], commit, checked_out=True)
    shared = known_commits(gateway, repo, checkout.ancestors(commit, ANCESTORS_TRIED))
    states = {job["state"] for job in repo["jobs"] if job["stage"] in ("tip", "history")}
    if not shared and states & {"queued", "running"}:
        raise NotReady(f"{repo['name']} is still being indexed, and has no ancestor of {commit[:12]} yet.")
    if not shared:
        raise NotFound(f"The server has no recent ancestor of {commit[:12]} in {repo['name']}. Name one with --at.")
    if shared[0] == commit:
        return Target(repo["name"], commit, checked_out=True)
    ahead = count(checkout.count_between(shared[0], commit), "commit")
    warning = (
        f"The server does not have {commit[:12]}; this is its newest indexed ancestor, {shared[0][:12]}. "
        f"That leaves out {ahead}, unpushed or not indexed yet."
    )
    return Target(repo["name"], shared[0], [warning], checked_out=True, is_behind=True)


def known_commits(gateway: Gateway, repo: Json, commits: list[str]) -> list[str]:
    known: list[str] = gateway.post("/api/known-commits", {"repo": repo["name"], "commits": commits})["commits"]
    return known

"""Follows a repository's or an organisation's jobs, with a progress bar, until enough of them are done."""

import itertools
import time
from collections.abc import Callable, Collection
from typing import TypeVar

from gyrus_cli import stack
from gyrus_cli.client import Gateway, GatewayUnreachable
from gyrus_cli.render.progress import job_progress, occasional_lines
from gyrus_cli.render.repos import problems_of
from gyrus_cli.render.text import note
from gyrus_shared.errors import GyrusError, NotReady, Unavailable
from gyrus_shared.rest import Json, segment

Result = TypeVar("Result")

FIRST_ANSWER_SECONDS = 6  # enough for a small repository's history and vectors
CATCH_UP_SECONDS = 8
STALLED_SECONDS = 600  # that a 425 may report the same progress
RESTART_SECONDS = 60  # that a gateway may be away
OUTAGE_SECONDS = 15  # how long a gateway that is running may answer 503
POLL_SECONDS = 0.1

_UNFINISHED = ("queued", "running")


def when_indexed(send: Callable[[], Result]) -> Result:
    """Sends again while the index is being built or loaded, and shows how far that has got."""
    show = occasional_lines(lambda progress: f"{progress} Waiting…", first_after=0)
    progress, progressed_at = "", time.monotonic()
    while True:
        try:
            return send()
        except NotReady as error:
            if str(error) != progress:
                progress, progressed_at = str(error), time.monotonic()
            elif time.monotonic() - progressed_at > STALLED_SECONDS:
                stalled = f"Nothing has changed for {STALLED_SECONDS // 60} minutes; `gyrus jobs list` may say why."
                raise NotReady(f"{error} {stalled}") from None
            show(progress)
            time.sleep(3 * POLL_SECONDS)


def wait_for_index(gateway: Gateway, name: str, *, embed: bool, embed_only: bool) -> Json:
    """Until history and the tip's vectors are in. Without vectors an index is still of use, so that only warns."""
    needed = ["vectors"] if embed_only else ["tip", "history"]
    repo = _follow(gateway, name, {*needed, "vectors"} if embed else needed)
    _raise_if_failed(repo, needed)
    if embed and (error := _failure(repo, ["vectors"])):
        note(f"warning: {error.rstrip('.')}. Questions are still answered; `gyrus index --embed-only` tries again.")
    return repo


def wait_to_catch_up(gateway: Gateway, name: str) -> None:
    """Waits for the new tip, and for its history too unless there is a lot of it."""
    deadline = time.monotonic() + CATCH_UP_SECONDS
    _follow(gateway, name, ["tip", "history"], lambda _: time.monotonic() > deadline)
    _raise_if_failed(_follow(gateway, name, ["tip"]), ["tip"])


def wait_for_first_answer(gateway: Gateway, name: str) -> None:
    """A partial index now is worth more than a whole one in some minutes."""
    note(f"Indexing {name} for the first time.")
    deadline = time.monotonic() + FIRST_ANSWER_SECONDS
    repo = _follow(
        gateway, name, ["tip", "history", "vectors"], lambda repo: repo["commit"] and time.monotonic() > deadline
    )
    _raise_if_failed(repo, ["tip"])


def follow_organisation(gateway: Gateway, name: str) -> Json:
    """Waits until it is listed and each repository is searchable, empty or failing, but not for a rate limit."""
    path = f"/api/organisations/{segment(name)}"
    try:
        with job_progress() as show:
            for polls in itertools.count(1):
                status = gateway.get(path)
                if status["state"] not in ("queued", "listing"):
                    total, awaited = status["repos"]["total"], status["repos"]["awaited"]
                    show([{"stage": "tips", "state": "running", "done": total - awaited, "total": total}])
                    if not awaited:
                        break
                if polls % 10 == 0:
                    gateway.get("/health")  # queued work looks the same whether or not a worker is left
                time.sleep(5 * POLL_SECONDS)
    except KeyboardInterrupt:
        note("Indexing goes on in the background. `gyrus org show` follows it.")
        raise
    if status["state"] == "failed":
        raise GyrusError(f"Could not list {name}, so nothing has changed. {status['error']}")
    return organisation_in_full(gateway, name)


def organisation_in_full(gateway: Gateway, name: str) -> Json:
    path = f"/api/organisations/{segment(name)}"
    status, repos = gateway.get(path), gateway.every_page("/api/repos", "repos", {"organisation": name})["repos"]
    skipped = gateway.every_page(f"{path}/skipped", "skipped")["skipped"]
    return status | {"repos_in_trouble": [repo for repo in repos if problems_of(repo)], "skipped_repos": skipped}


def repos_not_done(gateway: Gateway, name: str | None, organisation: str | None) -> list[Json]:
    if name:
        repos = [gateway.get(f"/api/repos/{segment(name)}")]
    else:
        repos = gateway.every_page("/api/repos", "repos", {"organisation": organisation})["repos"]
    return [repo for repo in repos if any(job["state"] != "done" for job in repo["jobs"])]


def _follow(
    gateway: Gateway, name: str, stages: Collection[str], enough: Callable[[Json], object] = lambda _: False
) -> Json:
    started = last_sign_of_life = last_away = time.monotonic()
    try:
        with job_progress() as show:
            while True:
                try:
                    repo = gateway.get(f"/api/repos/{segment(name)}")
                    jobs = [job for job in repo["jobs"] if job["stage"] in stages]
                    show(jobs)
                    if enough(repo) or all(job["state"] not in _UNFINISHED for job in jobs):
                        return repo
                    if time.monotonic() - last_sign_of_life > 5:
                        gateway.get("/health")  # queued jobs look the same whether or not a worker is left
                        last_sign_of_life = time.monotonic()
                except Unavailable as error:
                    if isinstance(error, GatewayUnreachable):
                        last_away = time.monotonic()
                    refusing_for = time.monotonic() - max(last_sign_of_life, last_away)
                    if refusing_for > OUTAGE_SECONDS or time.monotonic() - last_sign_of_life > RESTART_SECONDS:
                        raise
                    if gateway.is_local and (address := stack.running()):
                        gateway.url = address.url
                time.sleep(POLL_SECONDS if time.monotonic() - started < 5 else 5 * POLL_SECONDS)
    except KeyboardInterrupt:
        note("Indexing goes on in the background. `gyrus status` follows it, and `gyrus down` pauses it.")
        raise


def _failure(repo: Json, stages: Collection[str]) -> str | None:
    ended = (job for job in repo["jobs"] if job["stage"] in stages and job["state"] in ("failed", "cancelled"))
    return next((job["error"] for job in ended), None)


def _raise_if_failed(repo: Json, stages: Collection[str]) -> None:
    if error := _failure(repo, stages):
        raise GyrusError(f"Could not index {repo['name']}. {error}")

"""Follows a repository's jobs, with a progress bar, until enough of them are done."""

import time
from collections.abc import Callable, Collection

from gyrus_cli import stack
from gyrus_cli.client import Gateway, Json, segment
from gyrus_cli.render.progress import job_progress
from gyrus_cli.render.text import note
from gyrus_shared.errors import GyrusError, Unavailable

FIRST_ANSWER_SECONDS = 16  # with a start of the stack and the question itself, about half a minute
CATCH_UP_SECONDS = 8
OUTAGE_SECONDS = 60
POLL_SECONDS = 0.1


def wait_for_index(gateway: Gateway, name: str, *, embed: bool, embed_only: bool) -> Json:
    """Until history and the tip's vectors are in. Without vectors an index is still of use, so that only warns."""
    needed = ["vectors"] if embed_only else ["tip", "history"]
    repo = _follow(gateway, name, {*needed, "vectors"} if embed else needed)
    _raise_if_failed(repo, needed)
    if embed and (error := _failure(repo, ["vectors"])):
        note(f"warning: {error.rstrip('.')}. Questions are still answered; `gyrus index --embed-only` tries again.")
    return repo


def wait_to_catch_up(gateway: Gateway, name: str) -> None:
    """For the new tip in any case, and for its history unless there is a lot of it."""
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


def _follow(
    gateway: Gateway, name: str, stages: Collection[str], enough: Callable[[Json], object] = lambda _: False
) -> Json:
    started = last_sign_of_life = time.monotonic()
    try:
        with job_progress() as show:
            while True:
                try:
                    repo = gateway.get(f"/api/repos/{segment(name)}")
                    jobs = [job for job in repo["jobs"] if job["stage"] in stages]
                    show(jobs)
                    if enough(repo) or all(job["state"] in ("done", "failed") for job in jobs):
                        return repo
                    if time.monotonic() - last_sign_of_life > 5:
                        gateway.get("/health")  # queued jobs look the same whether or not a worker is left
                        last_sign_of_life = time.monotonic()
                except Unavailable:
                    if time.monotonic() - last_sign_of_life > OUTAGE_SECONDS:
                        raise
                    if gateway.is_local and (address := stack.running()):
                        gateway.url = address.url
                time.sleep(POLL_SECONDS if time.monotonic() - started < 5 else 5 * POLL_SECONDS)
    except KeyboardInterrupt:
        note("Indexing goes on in the background. `gyrus status` follows it, and `gyrus down` pauses it.")
        raise


def _failure(repo: Json, stages: Collection[str]) -> str | None:
    return next((job["error"] for job in repo["jobs"] if job["stage"] in stages and job["state"] == "failed"), None)


def _raise_if_failed(repo: Json, stages: Collection[str]) -> None:
    if error := _failure(repo, stages):
        raise GyrusError(f"Could not index {repo['name']}. {error}")

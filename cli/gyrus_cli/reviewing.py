"""Starts a report on the range that the user means, and follows it to its end."""

import re
import time

from gyrus_cli import stack
from gyrus_cli.checkout import Checkout
from gyrus_cli.client import Gateway
from gyrus_cli.indexing import OUTAGE_SECONDS, wait_for_index
from gyrus_cli.render.report_progress import report_progress
from gyrus_cli.render.text import note
from gyrus_cli.target import await_target, indexed_as, known_commits, not_indexed
from gyrus_shared.errors import InvalidRequest, NotFound, Unavailable
from gyrus_shared.rest import Json, segment

QUICKEST_POLL_SECONDS, SLOWEST_POLL_SECONDS = 0.2, 5
HASHES_AT_ONCE = 1000


def path_of(report_id: str, change_id: str | None = None) -> str:
    return f"/api/reports/{segment(report_id)}" + (f"/changes/{segment(change_id)}" if change_id else "")


def locate(gateway: Gateway, name: str | None, written: str | None, commits: list[str]) -> Json:
    """The `repo` and the `range` or `commits` of a request. In a checkout, git resolves them there."""
    checkout = Checkout.here()
    repo = checkout and indexed_as(gateway, checkout, name)
    if not checkout or (name and not repo):
        return {"repo": name, "range": written, "commits": commits}
    parts = re.split(r"(\.{2,})", (written or "").strip().removesuffix("^!"))
    if any(parts[::2]):
        parts[::2] = [checkout.commit(end or "HEAD") or end for end in parts[::2]]
    commits = [checkout.commit(revision) or revision for revision in commits]
    hashes = [each for each in (*parts[::2], *commits) if re.fullmatch("[0-9a-f]{40}", each)]
    if not repo:
        if not gateway.is_local:
            raise not_indexed(checkout)
        repo = gateway.post("/api/repos", {"source": checkout.source})
        note(f"Indexing {repo['name']} for the first time.")
        wait_for_index(gateway, repo["name"], embed=False, embed_only=False)
    elif unknown := _unknown(gateway, repo, hashes):
        if gateway.is_local and repo["source"] == checkout.source:
            gateway.post("/api/repos", {"source": repo["source"], "name": repo["name"], "keep_scope": True})
            wait_for_index(gateway, repo["name"], embed=False, embed_only=False)
        elif not repo["pending"]:  # else it may be on its way, and the server says so
            raise NotFound(
                f"The server does not have {unknown[-1][:12]}, so nothing was reviewed. "
                "Push it and wait until it is indexed, or give no range to review the work in hand."
            )
    return {"repo": repo["name"], "range": "".join(parts) or None, "commits": commits}


def locate_current_work(gateway: Gateway, name: str | None) -> Json:
    """The `repo` and `at` of a request to review this branch and its uncommitted changes."""
    target = await_target(gateway, name, None, index_if_new=True)
    if not (target.checked_out and target.at):
        raise InvalidRequest("Outside a checkout of the repository, give a range such as origin/main.., or --commit.")
    if target.warnings:  # a review of less than was meant would pass a check that it should not
        raise Unavailable(f"Nothing was reviewed. {' '.join(target.warnings)}")
    return {"repo": target.repo, "at": target.at}


def repo_meant(gateway: Gateway) -> str:
    """That of the working directory, or else the only one."""
    checkout = Checkout.here()
    found = [*filter(None, [indexed_as(gateway, checkout)])] if checkout else gateway.repos()
    if len(found) != 1:
        raise NotFound("Name an indexed repository with --repo. `gyrus status` lists them.")
    return str(found[0]["name"])


def follow(gateway: Gateway, report: Json, *, stop_on_interrupt: bool) -> Json:
    """Follows the report until it ends. Ctrl-C stops a report that this command started, so that it costs no more."""
    report_id, started = report["report_id"], time.monotonic()
    last_sign_of_life = started
    try:
        with report_progress() as show:
            while report["status"] == "running":
                show(report)
                # Each poll is an entry in the audit log. Waiting a tenth of the time so far keeps them few.
                time.sleep(min(QUICKEST_POLL_SECONDS + (time.monotonic() - started) / 10, SLOWEST_POLL_SECONDS))
                try:
                    report, last_sign_of_life = gateway.get(path_of(report_id)), time.monotonic()
                except Unavailable:
                    if time.monotonic() - last_sign_of_life > OUTAGE_SECONDS:
                        note(f"The report is kept. `gyrus report show {report_id} --wait` follows it.")
                        raise
                    if gateway.is_local and (address := stack.running()):
                        gateway.url = address.url
    except KeyboardInterrupt:
        if stop_on_interrupt:
            gateway.post(f"{path_of(report_id)}/stop", {})
            note(f"Stopped. `gyrus report resume {report_id}` goes on from here.")
        raise
    return report


def _unknown(gateway: Gateway, repo: Json, hashes: list[str]) -> list[str]:
    batches = (hashes[start : start + HASHES_AT_ONCE] for start in range(0, len(hashes), HASHES_AT_ONCE))
    known = {commit for batch in batches for commit in known_commits(gateway, repo, batch)}
    return [commit for commit in hashes if commit not in known]

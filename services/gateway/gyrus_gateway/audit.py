"""Puts every request that bears a valid key into the audit log, whatever its route."""

import asyncio
import json
import re
from collections import defaultdict, deque
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

import structlog
from fastapi.concurrency import run_in_threadpool
from prometheus_client import Counter
from starlette.requests import HTTPConnection
from starlette.types import Scope

from gyrus_gateway.tenancy import audit_log
from gyrus_gateway.tenancy.audit_log import AuditedRequest
from gyrus_gateway.tenancy.holders import KeyHolder, Operator
from gyrus_shared.disk import DiskFull, disk_is_full
from gyrus_shared.errors import Unavailable
from gyrus_shared.masking import MARKER, TextKind, mask

log = structlog.get_logger()

LOST = Counter("gyrus_audit_entries_lost", "Audit entries that could not be stored")

HOLDER = "gyrus.holder"  # in a request's scope: whom to record it under
OUTCOME = "gyrus.outcome"  # in a request's scope: fields that its route adds, such as the id of what it made
REPOS = "gyrus.repos"  # in a request's scope: the repositories that it deleted, which the request does not name

FLUSH_SECONDS = 0.5  # between tries at entries that could not be stored
STORE_SECONDS = 5  # that a reply waits for its entry
MAX_WAITING = 20_000
MAX_CHARS = 500
MAX_REPOS = 50

# Besides the parts of the path, only these are kept. So no new field can bring a credential, or a note's text, in.
RECORDED_FIELDS = frozenset(
    (
        *("question", "pattern", "query", "def_key", "file", "at", "to_commit", "from_commit", "commit", "range"),
        *("name", "names", "source", "url", "search", "scope", "visibility", "delete_repos", "delete_notes", "dry_run"),
        *("member", "role", "label", "expires_at", "reinstate", "force", "admin", "pool", "git_hosts", "local_roots"),
        *("monthly_cap", "requests_per_minute", "requests_per_day", "max_repos", "max_keys", "audit_days"),
        *("domain", "group", "domains", "groups", "rename"),
    )
)
_URL_LOGIN = re.compile(r"(?<=://)[^\s/]+(?=@)")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class _Entry(NamedTuple):
    holder: KeyHolder
    act: AuditedRequest
    tried: asyncio.Event  # set once it is stored, or Postgres has failed to store it


_waiting: deque[_Entry] = deque()
_flushes: set[asyncio.Task[None]] = set()  # the event loop keeps only weak references to its tasks
_flushing = asyncio.Lock()
_disk_full: DiskFull | None = None  # if that is why the last flush failed


def full_disk() -> DiskFull | None:
    """The home's or the database's. Nothing is answered then, since neither it nor its cost could be recorded."""
    return DiskFull() if disk_is_full() else _disk_full


def is_backed_up() -> bool:
    """Requests are then refused, so that no entry has to be dropped."""
    return len(_waiting) >= MAX_WAITING


async def record(scope: Scope, body: bytes, status: int, request_id: str) -> None:
    """Called as the reply starts. The entry is stored first, so killing the gateway loses none of what it answered."""
    holder = scope.pop(HOLDER, None)
    if holder is None or (scope["route"].name == "repo_status" and status == 200):  # progress bars poll it
        return
    act = _act(scope, body, status, request_id)
    if isinstance(holder, Operator):
        try:
            await run_in_threadpool(audit_log.record_operator, holder, act)
        except Exception:
            LOST.inc()
            log.exception("audit entry lost", action=act.action)
        return
    _waiting.append(entry := _Entry(holder, act, asyncio.Event()))
    if status == Unavailable.status:  # Postgres may be the cause, and the caller has waited for it once already
        return
    # Requests that end together share one transaction, whichever of their flushes takes them.
    _flushes.add(task := asyncio.create_task(flush()))
    task.add_done_callback(_flushes.discard)
    with suppress(TimeoutError):
        await asyncio.wait_for(entry.tried.wait(), STORE_SECONDS)


async def flush() -> None:
    global _disk_full
    async with _flushing:
        by_tenant, disk_full = defaultdict(list), None
        while _waiting:
            entry = _waiting.popleft()
            by_tenant[entry.holder.caller.tenant_id].append(entry)
        for tenant_id, entries in by_tenant.items():
            try:
                await run_in_threadpool(audit_log.record, tenant_id, [(each.holder, each.act) for each in entries])
            except Unavailable as error:
                _waiting.extendleft(reversed(entries))
                disk_full = error if isinstance(error, DiskFull) else disk_full
            except Exception:
                LOST.inc(len(entries))
                log.exception("audit entries lost", entries=len(entries))
            for entry in entries:
                entry.tried.set()
        _disk_full = disk_full


def _act(scope: Scope, body: bytes, status: int, request_id: str) -> AuditedRequest:
    request, route = HTTPConnection(scope), scope["route"]
    fields = {**request.query_params, **_json_object(body)}
    if several := request.query_params.getlist("repos"):
        fields["repos"] = [*request.query_params.getlist("repo"), *several]
    asked = {name: value for name, value in fields.items() if name in RECORDED_FIELDS}
    if "access" in route.tags and "repos" in fields:  # null, which widens a key, would leave no trace in `repos`
        asked["repos"] = fields["repos"]
    asked |= request.path_params | scope.get(OUTCOME, {})
    path = route.path_format if route.path_format.startswith("/api/") else f"/api{route.path_format}"
    tool = request.headers.get("x-gyrus-tool")
    named = asked.get("name") if path.startswith("/api/repos") else fields.get("repos") or fields.get("repo")
    repos = [_clean(name, 100) for name in (named if isinstance(named, list) else [named])[:MAX_REPOS] if name]
    repos += scope.get(REPOS, [])
    is_implied = not repos and status == 200 and not {"questions", "look-ups"}.isdisjoint(route.tags)
    return AuditedRequest(
        at=datetime.now(UTC),
        action=f"{scope['method']} {path}",
        tool=_clean(tool, 64) if tool else None,
        repos=None if is_implied else repos,
        asked={name: _clean(value, MAX_CHARS) for name, value in asked.items() if _tells(scope, value)},
        status=status,
        request_id=request_id,
    )


def _tells(scope: Scope, value: object) -> bool:
    """A null says something only in a change, where it lifts a limit."""
    return value is not None or scope["method"] == "PATCH"


def _json_object(body: bytes) -> Mapping[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(body), dict):
            return parsed
    return {}


def _clean(value: object, length: int) -> str:
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict | bool | None) else str(value)
    # Masked well past the cut, so that no secret is cut to something that the patterns do not know.
    text = mask(_URL_LOGIN.sub(MARKER, _UNSTORABLE.sub("\ufffd", text[: length + 4000])), TextKind.TYPED)
    return text if len(text) <= length else f"{text[: length - 1]}…"

"""Gates at which work waits in flight until the test opens them: in Postgres, and in the stand-in models."""

import threading
from contextlib import contextmanager, nullcontext

from sqlalchemy import text

from tests.clients import engine_for
from tests.harness import eventually

# name: (table, statement, the rows that pass regardless)
ROW_GATES = {
    "tip": ("manifests", "INSERT", "false"),
    "history": ("symbol_changes", "INSERT", "symbol <> 'late_arrival'"),
    "vectors": ("vectors", "INSERT", "path <> 'zz_late.py'"),
    "signals": ("report_changes", "INSERT", "false"),
    "code": ("pieces", "SELECT", "false"),
    "notes": ("notes", "SELECT", "false"),
    "reports": ("reports", "SELECT", "false"),
    "jobs": ("jobs", "INSERT", "kind <> 'tip'"),
}
_NUMBERS = {name: number for number, name in enumerate(ROW_GATES, 1)}
_FIRST_KEY = 7_000_000  # clear of the product's own advisory locks

_PASS_GATE = f"""
    CREATE FUNCTION pass_gate(gate integer) RETURNS boolean LANGUAGE sql BEGIN ATOMIC
        SELECT pg_advisory_lock_shared({_FIRST_KEY} + gate, current_tenant());
        SELECT pg_advisory_unlock_shared({_FIRST_KEY} + gate, current_tenant()) IS NOT false;
    END"""
_WAITING = """
    SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND classid = :gate AND objid = :tenant AND NOT granted"""


def install_row_gates(stack):
    """Each is a row-level policy that lets every row through, once it has had its tenant's advisory lock."""
    for statement in (_PASS_GATE, *map(_policy, ROW_GATES)):
        with engine_for(
            stack.owner_database_url
        ).begin() as db:  # a table at a time, or it could deadlock with a worker
            db.execute(text(statement))


def _policy(name):
    table, statement, exempt = ROW_GATES[name]
    clause = "USING" if statement == "SELECT" else "WITH CHECK"
    passes = f"CASE WHEN {exempt} THEN true ELSE (SELECT pass_gate({_NUMBERS[name]})) END"
    return f"CREATE POLICY {name}_gate ON {table} AS RESTRICTIVE FOR {statement} {clause} ({passes})"


class RowGates:
    """The locks of one session, so all the gates open when it ends, or when Postgres dies."""

    def __init__(self, stack):
        self._db = engine_for(stack.owner_database_url).connect().execution_options(isolation_level="AUTOCOMMIT")

    def close(self, tenant, name):
        self._db.execute(text("SELECT pg_advisory_lock(:gate, :tenant)"), self._keys(tenant, name))

    def waiting(self, tenant, name):
        return self._db.scalar(text(_WAITING), self._keys(tenant, name))

    def open(self):
        self._db.invalidate()

    def _keys(self, tenant, name):
        return {"gate": _FIRST_KEY + _NUMBERS[name], "tenant": tenant.id}


class TextGates:
    """Holds each request to a model that has one of some phrases in it."""

    def __init__(self):
        self._waiting, self._changed = {}, threading.Condition()

    def close(self, phrase):
        with self._changed:
            self._waiting[phrase] = 0

    def waiting(self, phrase):
        return self._waiting[phrase]

    def open(self):
        with self._changed:
            self._waiting.clear()
            self._changed.notify_all()

    def pass_with(self, request_text):
        with self._changed:
            for phrase in [phrase for phrase in self._waiting if phrase in request_text][:1]:
                self._waiting[phrase] += 1
                self._changed.wait_for(lambda phrase=phrase: phrase not in self._waiting)


class Holder:
    """Each `with` block closes a gate, and ends once what the block started is waiting at it."""

    def __init__(self, stack, **models):
        self._rows, self._models, self._stalled, self._checks = RowGates(stack), models, [], {}

    @contextmanager
    def at_rows(self, tenant, name):
        self._rows.close(tenant, name)
        count = self._rows.waiting(tenant, name) + 1
        yield from self._until(f"{name} #{count}", lambda: self._rows.waiting(tenant, name) >= count)

    @contextmanager
    def at_model(self, role, phrase):
        (gates := self._models[role].gates).close(phrase)
        yield from self._until(f"{role}: {phrase}", lambda: gates.waiting(phrase))

    @contextmanager
    def at_forge(self, forge, name):
        """Where git asks for objects, so its mirror is half made."""
        self._stalled.append(hosted := forge.repos[name])
        hosted.stall, hosted.stalls_on, hosted.stalled = threading.Event(), b"want ", []
        yield from self._until("forge", lambda: hosted.stalled)

    def not_waiting(self):
        return [name for name, is_waiting in self._checks.items() if not is_waiting()]

    def open_all(self):
        self._rows.open()
        for model in self._models.values():
            model.gates.open()
        for hosted in self._stalled:
            hosted.stall.set()

    def _until(self, name, is_waiting):
        yield
        self._checks[name] = is_waiting
        eventually(is_waiting)


class NoHolder:
    """For the undisturbed run."""

    at_rows = at_model = at_forge = staticmethod(lambda *_: nullcontext())

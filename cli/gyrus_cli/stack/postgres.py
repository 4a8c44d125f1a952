"""The home's own Postgres: who runs it, its data folder and its settings.

Its socket lies in the data folder, behind `postgres/`, which only the home's owner may enter.
"""

import grp
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from gyrus_cli.stack import processes
from gyrus_cli.stack.home import Home, secret
from gyrus_cli.stack.install import POSTGRES_MAJOR
from gyrus_cli.stack.state import Program
from gyrus_shared.errors import Unavailable

OWNER = "gyrus_owner"
SERVICE = "gyrus"

# Handed out by neither useradd nor systemd, yet within the 65,536 ids that a rootless container maps.
SPARE_IDS = range(65520, 65532)

SETTINGS = {
    "listen_addresses": "",
    "unix_socket_directories": ".",  # relative, so the home's length does not matter
    "unix_socket_permissions": "0700",
    "shared_buffers": "128MB",
    "work_mem": "16MB",
    "maintenance_work_mem": "128MB",
    "dynamic_shared_memory_type": "mmap",  # a container's /dev/shm is small, and a crash would leave files in it
    "max_parallel_workers_per_gather": "0",
    "jit": "off",
    "random_page_cost": "1.1",
    # Ingest writes in bulk: rare checkpoints, and statistics that keep up. Not wal_level=minimal: a crash would then
    # wind back any sequence that a migration made and drew from, and its next ids would be taken.
    "max_wal_senders": "0",
    "wal_buffers": "16MB",
    "max_wal_size": "1GB",
    "checkpoint_timeout": "15min",
    "autovacuum_naptime": "15s",
    "timezone": "UTC",
    "log_timezone": "UTC",
    "log_checkpoints": "off",
    "log_min_error_statement": "panic",  # statements carry source text and passwords
}


def server_id() -> int | None:
    """Postgres refuses to be root. It then gets a user and group id that no account has: `nobody` is shared."""
    if os.geteuid() != 0:
        return None
    if sys.platform != "linux":
        raise Unavailable("Postgres does not run as root. Run Gyrus as an ordinary user.")
    taken = {user.pw_uid for user in pwd.getpwall()} | {group.gr_gid for group in grp.getgrall()}
    for spare in SPARE_IDS:
        if spare not in taken:
            return spare
    raise Unavailable("Postgres does not run as root, and no spare user id is left. Run Gyrus as an ordinary user.")


def url(home: Home, role: str) -> str:
    password = secret(home.postgres / f"{role}.password")
    return f"postgresql://{role}:{password}@/postgres?host={home.for_sockets / home.data.relative_to(home.path)}"


def program(home: Home, prefix: Path, uid: int | None) -> Program:
    settings = SETTINGS | {"cluster_name": home.tag}
    if any((prefix / "lib").glob("liblz4*")):
        settings |= {"default_toast_compression": "lz4", "wal_compression": "lz4"}
    return Program(
        name="postgres",
        command=[str(prefix / "bin/postgres"), "-D", _here(uid), *(f"--{k}={v}" for k, v in settings.items())],
        env={"LC_ALL": "C"},
        cwd=str(home.data),
        ready_file=str(home.data / "postmaster.pid"),
        # Postgres would believe the pid in these, which may have been reused.
        stale_files=[str(home.data / "postmaster.pid"), str(home.data / ".s.PGSQL.5432.lock")],
        uid=uid,
    )


def _here(uid: int | None) -> str:
    """The working directory, spelled so that another user reaches it without passing through its closed parents."""
    return "." if uid is None else "/proc/self/cwd"


def ensure_data(home: Home, prefix: Path, uid: int | None) -> None:
    if not home.data.exists():
        _create_data(home, prefix, uid)
    try:
        major = (home.data / "PG_VERSION").read_text().strip()
    except FileNotFoundError:
        raise Unavailable(f"{home.data} is not a Postgres data folder. Restore it, or move it away.") from None
    if major != str(POSTGRES_MAJOR):
        raise Unavailable(f"{home.data} was made by Postgres {major}, and this Gyrus runs Postgres {POSTGRES_MAJOR}.")
    if uid is not None and home.data.stat().st_uid != uid:
        for path in (*home.data.rglob("*"), home.data):  # the top one last, as the sign that all is done
            os.chown(path, uid, uid, follow_symlinks=False)
    home.data.chmod(0o700)


def _create_data(home: Home, prefix: Path, uid: int | None) -> None:
    """Build the folder under another name, so that an interrupted initdb is never taken for a database."""
    print("Creating the database", file=sys.stderr)
    for unfinished in home.postgres.glob("initdb-*"):
        shutil.rmtree(unfinished, ignore_errors=True)
    draft = Path(tempfile.mkdtemp(prefix="initdb-", dir=home.postgres))
    # initdb alone insists on an account. Our own group keeps that account's other processes from looking into it.
    account = None if uid is None else _nobody()
    with tempfile.TemporaryFile(dir=home.postgres, buffering=0) as password:
        password.write(secret(home.postgres / f"{OWNER}.password").encode())
        password.seek(0)
        if account is not None and uid is not None:
            os.chown(draft, account, uid)
            os.fchown(password.fileno(), account, uid)
        options = ["--encoding=UTF8", "--locale=C", "--auth=scram-sha-256", f"--pwfile=/dev/fd/{password.fileno()}"]
        done = subprocess.run(
            [prefix / "bin/initdb", "-D", _here(uid), f"--username={OWNER}", *options],
            env={"LC_ALL": "C", "TZ": "UTC"} | processes.mark(home, "initdb"),
            cwd=draft,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            pass_fds=[password.fileno()],
            user=account,
            group=uid,
            extra_groups=None if uid is None else [],
        )
    if done.returncode:
        raise Unavailable(f"Cannot create the database in {home.data}:\n{done.stderr.decode(errors='replace').strip()}")
    draft.rename(home.data)


def _nobody() -> int:
    try:
        return pwd.getpwnam("nobody").pw_uid
    except KeyError:
        raise Unavailable("As root, creating the database needs the account `nobody`, and there is none.") from None

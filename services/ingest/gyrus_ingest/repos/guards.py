"""Which hosts and folders a tenant may index. This is checked again at every fetch."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, select

from gyrus_shared.errors import BadInput
from gyrus_shared.forges.addresses import Address
from gyrus_shared.forges.places import Place
from gyrus_shared.settings import settings
from gyrus_shared.tables.tenancy import tenants
from gyrus_shared.tenancy.owner import FIRST_TENANT

ANY_HOST = "*"


@dataclass(frozen=True)
class Allowance:
    hosts: Sequence[str] = ()  # HOST, HOST:PORT, *.DOMAIN or *. With no port, each transport's usual one
    roots: Sequence[Path] = ()
    borrows_credentials: bool = False  # the worker's own git configuration, credentials and ssh keys
    tenant_id: int | None = None  # whose pauses after a rate limit apply
    tenant_name: str = "NAME"

    @property
    def any_host(self) -> bool:
        return ANY_HOST in self.hosts

    def require_forge(self, place: Place) -> None:
        self.require_host(place.url)
        if not place.has_usual_api:
            self.require_host(place.api_url)

    def require_host(self, url: str) -> None:
        address = Address.parse(url)
        if address and address.scheme == "ssh" and not self.borrows_credentials:
            raise BadInput(
                "This server does not lend its ssh keys. Use https, with `gyrus credentials set`. Its operator can"
                f" lend them to the tenant {FIRST_TENANT} with GYRUS_LEND_GIT_CREDENTIALS=true."
            )
        if self.any_host:
            return
        if not address:
            raise BadInput("This server takes only plain URLs: a host, a port and a path, with no `..`, `?` or `#`.")
        if not address.is_on(self.hosts):
            raise BadInput(
                f"This server does not fetch from {address.authority}. Its operator can add that host to"
                f" GYRUS_GIT_HOSTS, or name the tenant's hosts: `gyrus admin tenant change {self.tenant_name}"
                f" --git-host {address.authority}`."
            )

    def require_path(self, path: Path) -> None:
        if _real(path).is_relative_to(_real(mirrors_folder())):
            raise BadInput(f"{path} is one of Gyrus's own mirrors. Give the repository's URL.")
        if not any(_real(path).is_relative_to(_real(root)) for root in self.roots):
            raise BadInput(f"This server does not index {path}: give a URL, or a path under its GYRUS_LOCAL_ROOTS.")

    def require_contained(self, git_folder: Path) -> None:
        """A git folder can borrow another's objects and refs, by links and by alternates."""
        if Path("/") in self.roots:
            return
        waiting, seen = [git_folder], set[Path]()
        while waiting:
            if (path := _real(waiting.pop())) in seen:
                continue
            seen.add(path)
            try:
                self.require_path(path)
                waiting += _borrowed_by(path)
            except (BadInput, ValueError, OSError):  # which does not say where it leads
                raise BadInput(f"{git_folder} has a link or an alternate that leaves GYRUS_LOCAL_ROOTS.") from None


def allowance_of(db: Connection) -> Allowance:
    """What the transaction's tenant may index."""
    if not (tenant := db.execute(select(*tenants.c["id", "name", "git_hosts", "local_roots"])).first()):
        return Allowance()
    usual = (settings().git_hosts or "").replace(",", " ").split()
    return Allowance(
        hosts=usual if tenant.git_hosts is None else tenant.git_hosts,
        roots=settings().local_roots if tenant.local_roots is None else [*map(Path, tenant.local_roots)],
        borrows_credentials=tenant.name == FIRST_TENANT and settings().lend_git_credentials,
        tenant_id=tenant.id,
        tenant_name=tenant.name,
    )


def mirrors_folder() -> Path:
    return settings().home / "mirrors"


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links


def _borrowed_by(folder: Path) -> Iterator[Path]:
    if not folder.is_dir():
        return
    for objects in (folder, folder / "objects"):
        yield from _alternates(objects)
    folders = [folder]
    while folders:
        with os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_symlink() and Path(entry) != folder / "hooks":
                    yield Path(entry)
                elif entry.is_dir() and Path(entry) != folder / "hooks":  # hooks are often links, and are never read
                    folders.append(Path(entry))


def _alternates(objects: Path) -> Iterator[Path]:
    listing = objects / "info/alternates"
    for line in listing.read_bytes().splitlines() if listing.is_file() else ():
        if line.startswith((b"/", b".")):
            yield objects / os.fsdecode(line)
        elif line and not line.startswith(b"#"):
            raise ValueError("git and libgit2 read a quoted or bare name differently")

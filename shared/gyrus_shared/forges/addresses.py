"""URLs, read so strictly that git, curl, ssh and httpx cannot take one for another host than we do."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gyrus_shared.errors import BadInput

PORTS = {"https": 443, "http": 80, "ssh": 22, "git": 9418}

_USER = r"(?:\w[\w.-]*@)?"
_HOST = r"(?P<host>\w[\w.-]*|\[[0-9a-f:]+\])"
_PATH = r"[^\x00-\x20\x7f\\?#\[\]]"  # git looks for a bracketed host anywhere in an ssh URL
_FLAGS = re.ASCII | re.IGNORECASE
_URL = re.compile(rf"(?P<scheme>[a-z]+)://{_USER}{_HOST}(?::(?P<port>[1-9]\d{{0,4}}))?(?P<path>/{_PATH}*)?", _FLAGS)
_SCP_LIKE = re.compile(rf"{_USER}{_HOST}:(?!:|//)(?P<path>{_PATH}+)", _FLAGS)


class Address(NamedTuple):
    scheme: str
    host: str
    port: int
    path: str  # with no slash at either end

    @classmethod
    def parse(cls, url: str) -> "Address | None":
        """None for anything that two programs might read differently."""
        if found := _URL.fullmatch(url):
            scheme, port = found["scheme"], int(found["port"] or PORTS.get(found["scheme"], 0))
        elif found := _SCP_LIKE.fullmatch(url):
            scheme, port = "ssh", PORTS["ssh"]
        else:
            return None
        path = (found["path"] or "").strip("/")
        if scheme not in PORTS or port > 65_535 or (scheme != "ssh" and "@" in url.split("/")[2]):
            return None
        if re.search(r"(^|/)(\.|%2e){1,2}(/|$)|%5b", path, _FLAGS):
            return None
        return cls(scheme, found["host"].lower(), port, path)

    @classmethod
    def on_the_web(cls, text: str) -> "Address":
        """Parses what someone typed, where https:// may be left out."""
        address = cls.parse(text if "://" in text else f"https://{text}")
        if not (address and address.is_web):
            raise BadInput("The URL must look like https://HOST/PATH, with no credentials, query or fragment.")
        return address

    @property
    def is_web(self) -> bool:
        return self.scheme in ("https", "http")

    @property
    def authority(self) -> str:
        return self.host if self.port == PORTS[self.scheme] else f"{self.host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    @property
    def url(self) -> str:
        return f"{self.origin}/{self.path}".rstrip("/")

    def is_on(self, hosts: Iterable[str]) -> bool:
        """Each is HOST, HOST:PORT, *.DOMAIN or *. With no port, it means the scheme's usual one."""
        spellings = (self.authority, f"{self.host}:{self.port}")
        return any(
            each.endswith(host[1:]) if host.startswith("*.") else host in (each, "*")
            for host in map(str.lower, hosts)
            for each in spellings
        )

    def covers(self, other: "Address") -> bool:
        """Whether `other` is this one, or lies under it."""
        mine, theirs = (each.url.removesuffix(".git") + "/" for each in (self, other))
        return self.origin == other.origin and theirs.startswith(mine)

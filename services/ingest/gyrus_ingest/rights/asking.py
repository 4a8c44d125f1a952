"""Sends a reading's requests at a pace that leaves most of the forge's allowance to polls and listings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from gyrus_ingest.background.poll_budget import reserve
from gyrus_ingest.forges.access import ForgeAccess
from gyrus_ingest.forges.client import ForgeClient, ForgeReply
from gyrus_ingest.git.rate_limits import RateLimited
from gyrus_shared.errors import BadInput
from gyrus_shared.forges.credentials import AppKey
from gyrus_shared.forges.places import Place

T = TypeVar("T")

MAX_PAGES = 400
LONGEST_WAIT_SECONDS = 120  # for a rate limit, within a reading. After a longer one it starts again
MAX_REFUSALS = 5  # of one request


class Pace(NamedTuple):
    per_minute: int
    burst: int  # requests that may go at once after a quiet spell


# Teams and collaborators each have this pace, for each credential.
PACES = {
    "github": Pace(20, 300),  # a token has 5,000 an hour, and 900 a minute
    "github app": Pace(60, 300),  # an installation with enough repositories to use this has 12,500 an hour
    "gitlab": Pace(20, 10),  # a free account has 5,000 an hour, git included, and 60 lists of members a minute
    "gitea": Pace(600, 300),  # it has no limit, so this only spares the server
}


@dataclass
class PacedClient:
    access: ForgeAccess
    queue: str  # whose budget it draws on
    wait: Callable[[float], None]
    requests: int = 0

    @property
    def place(self) -> Place:
        return self.access.place

    @property
    def owner(self) -> str:
        """The organisation, as a part of a route."""
        return quote(self.place.path, safe="")

    def one(self, route: str, shape: type[T]) -> T:
        client, reply = self._send(route)
        return client.parse(reply, shape)

    def rows(self, route: str, shape: type[T]) -> list[T]:
        """The rows of every page."""
        first = f"{route}{'&' if '?' in route else '?'}{'limit=50' if self.place.forge == 'gitea' else 'per_page=100'}"
        found: list[T] = []
        page = first
        for number in range(1, MAX_PAGES + 1):
            client, reply = self._send(page)
            found += (rows := client.parse(reply, list[shape]))  # type: ignore[valid-type]
            total = reply.head.headers.get("x-total-count", "")
            if following := client.next_route(reply):
                page = following
            elif rows and total.isdecimal() and len(found) < int(total):  # Gitea's lists of people have no link
                page = f"{first}&page={number + 1}"
            else:
                return found
        raise BadInput(f"{self.place.api_url}/{route} has over {MAX_PAGES} pages.")

    def _send(self, route: str) -> tuple[ForgeClient, ForgeReply]:
        if self.access.stored is None:
            raise BadInput(f"{self.place.url} tells nobody its rights without a token. `gyrus org update` gives one.")
        pace = PACES["github app" if isinstance(self.access.stored, AppKey) else self.place.forge]
        refusals = 0
        while True:
            try:
                client = self.access.open().client  # each time, because an app's token runs out
                budget = {f"gyrus:{self.queue}:{client.account.key}": 60 / pace.per_minute}
                self.wait(reserve(budget, pace.burst).total_seconds())
                self.requests += 1
                return client, client.send("GET", route)
            except RateLimited as limit:
                refusals += 1
                if limit.seconds > LONGEST_WAIT_SECONDS or refusals == MAX_REFUSALS:
                    raise
                self.wait(limit.seconds)

"""GitLab, hosted or self-managed."""

from urllib.parse import quote

from gyrus_ingest.forges.client import NotOnForge
from gyrus_ingest.forges.forge import Forge, ListedPage

_ORDER = "per_page=100&order_by=id&sort=asc"


class GitLab(Forge):
    def first_page(self) -> ListedPage:
        try:
            return self.page(f"groups/{self.owner}/projects?include_subgroups=true&with_shared=false&{_ORDER}")
        except NotOnForge:
            return self.page(f"users/{self.owner}/projects?{_ORDER}")

    def repo_route(self, path: str) -> str:
        return f"projects/{quote(path, safe='')}"

"""Gitea, and Forgejo, whose API is the same."""

from gyrus_ingest.forges.client import NotOnForge
from gyrus_ingest.forges.forge import Forge, ListedPage

_PAGING = "limit=50"  # the most that it gives by default


class Gitea(Forge):
    def first_page(self) -> ListedPage:
        try:
            return self.page(f"orgs/{self.owner}/repos?{_PAGING}")
        except NotOnForge:
            return self.page(f"users/{self.owner}/repos?{_PAGING}")

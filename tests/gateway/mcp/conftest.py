from types import SimpleNamespace

import pytest

from tests.clients import Tenant
from tests.repositories import GitRepo

UPLOADS = '''def retry_upload(send, attempts={attempts}):
    """The vendor drops the first call, so an upload is retried."""
    for _ in range(attempts):
        if send():
            return True
    return False


def publish(send):
    return retry_upload(send)
'''


@pytest.fixture(scope="session")
def shop(stack, tmp_path_factory):
    """An indexed repository that no test changes."""
    repo, tenant = GitRepo(tmp_path_factory.mktemp("mcp") / "shop"), Tenant(stack)
    first = repo.commit({"uploads.py": UPLOADS.format(attempts=2), "old.py": "LEGACY_FLAG = 1\n"}, "Add uploads")
    second = repo.commit({"uploads.py": UPLOADS.format(attempts=3), "old.py": None}, "Retry once more\n\nTwo failed.")
    tenant.index(repo)
    return SimpleNamespace(repo=repo, tenant=tenant, first=first, second=second)

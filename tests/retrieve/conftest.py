import pytest

from tests.clients import Tenant
from tests.repositories import GitRepo
from tests.retrieve.shop import SHOP


def _indexed_shop(stack, folder, *, embed):
    repo, tenant = GitRepo(folder / "shop"), Tenant(stack)
    repo.commit(SHOP)
    tenant.index(repo, embed=embed)
    return tenant


@pytest.fixture(scope="session")
def shop_by_words(stack, tmp_path_factory):
    """A tenant whose one repository is the shop, without vectors. Tests only read it."""
    return _indexed_shop(stack, tmp_path_factory.mktemp("words"), embed=False)


@pytest.fixture(scope="session")
def shop(stack, tmp_path_factory):
    """The same with vectors."""
    return _indexed_shop(stack, tmp_path_factory.mktemp("vectors"), embed=True)

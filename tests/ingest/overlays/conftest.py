"""One indexed repository serves these tests. Each has a clone and a member of its own."""

import secrets

import pytest

from tests.clients import Tenant
from tests.repositories import GitRepo

BILLING = '''\
def charge(amount, currency):
    """Take the money from the card."""
    return gateway_post("/charges", amount, currency)


def refund(amount):
    return gateway_post("/refunds", amount, "EUR")


def gateway_post(route, amount, currency):
    return {"route": route, "amount": amount, "currency": currency}
'''
FILES = {
    "billing.py": BILLING,
    "shop.py": "from billing import charge\n\n\ndef buy(price):\n    return charge(price, 'EUR')\n",
    "test_shop.py": "from shop import buy\n\n\ndef test_buy():\n    assert buy(3)\n",
    "settings.py": 'def connect():\n    password = "hunter2-Xk29fQ7zLm"\n    return password\n',
    ".gitignore": "*.log\n",
}
NEW_FUNCTION = '\n\ndef dunning_letter(customer):\n    return f"Please pay the narwhal invoice, {customer}"\n'


@pytest.fixture(scope="package")
def origin(tmp_path_factory):
    repo = GitRepo(tmp_path_factory.mktemp("origin") / "project")
    repo.commit(FILES, "Start the shop")
    return repo


@pytest.fixture(scope="package")
def admin(stack, origin):
    tenant = Tenant(stack)
    tenant.index(origin, exclude=["private/"])
    return tenant


@pytest.fixture
def member(admin):
    return admin.member(f"dev-{secrets.token_hex(4)}", "read")


@pytest.fixture
def checkout(origin, tmp_path):
    clone = origin.clone(tmp_path / "checkout")
    clone.git("remote", "set-url", "origin", str(origin.path))
    return clone

"""Pages that were left open while someone else changed what they show, and the dialogs that remove things."""

import pytest
from playwright.sync_api import expect

from tests.access.steps import add_rows_for, mint, names

pytestmark = pytest.mark.full


def edit_key(visitor, tenant, member):
    page = visitor.sign_in(tenant, f"/settings/keys?member={member}")
    visitor.press("Edit")
    return page.locator("dialog")


def test_saving_a_label_restores_nothing_that_was_withdrawn(visitor, tenant):
    add_rows_for(tenant, "one", "two")
    ana = mint(tenant, "ana", role="admin", repos=["one", "two"])
    form = edit_key(visitor, tenant, "ana")
    tenant.patch(ana.path, role="read", repos=["one"], monthly_cap=5)
    form.get_by_label("Label").fill("laptop")
    visitor.press("Save")
    expect(form).to_have_count(0)
    key = ana.get("/api/me")["key"]
    assert key["label"] == "laptop"
    assert key["role"] == "read"
    assert key["repos"] == ["one"]
    assert key["monthly_cap"] == 5


def test_adding_a_grant_to_an_outdated_list_is_refused(visitor, tenant):
    add_rows_for(tenant, "one", "two", "three")
    ana = mint(tenant, "ana", repos=["one", "two"])
    form = edit_key(visitor, tenant, "ana")
    tenant.patch(ana.path, repos=["one"])
    form.locator("input[name=repos]").fill("one, two, three")
    visitor.expect_refusal(409)
    visitor.press("Save")
    expect(form.get_by_role("alert")).to_contain_text("has changed")
    assert names(ana) == ["one"]

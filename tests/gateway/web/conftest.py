import shutil

import pytest

from tests.gateway.web.browsing import FLAGS, Visitor


@pytest.fixture(scope="module")
def browser():
    """For a module only: while Playwright runs, its event loop is in the way of tests that start their own."""
    from playwright.sync_api import expect, sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "These tests need Chromium on PATH."
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def visitor(browser, stack):
    """Whatever the test is about, it fails on a console error, a breach of the policy or a request to elsewhere."""
    with browser.new_context(base_url=stack.url, viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(90_000)
        visiting = Visitor(context.new_page(), stack.url)
        yield visiting
    assert visiting.faults == []

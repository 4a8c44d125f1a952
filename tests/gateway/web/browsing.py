"""A person at a browser, and a small repository for them to look at."""

import re
from urllib.parse import parse_qs, urlsplit

from gyrus_gateway.web.pages import STATIC

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]

UPLOAD = """def {name}(upload):
    for attempt in range({tries}):
        if upload.send(timeout=30, verify=True):
            return attempt
    raise TimeoutError("the upload was not accepted")


def publish(upload):
    return {name}(upload)
"""
QUESTION = "How often is an upload retried?"


def page_paths():
    return re.findall(r'^  \["(/[^"]*)"', (STATIC / "main.js").read_text(), re.MULTILINE)


def uploads(repo):
    """A function that is written, changed and renamed, a day apart. Gives the three commits."""
    first = repo.commit({"net/upload.py": UPLOAD.format(name="resend", tries=2)}, "Retry an upload")
    repo.git("tag", "v1")
    second = repo.commit({"net/upload.py": UPLOAD.format(name="resend", tries=3)}, "Try once more", hours=24)
    third = repo.commit({"net/upload.py": UPLOAD.format(name="retry_upload", tries=3)}, "Rename resend", hours=24)
    return first, second, third


class Visitor:
    def __init__(self, page, url):
        self.page, self.faults, self._expected = page, [], set()
        page.on("console", self._check_message)  # a breach of the security policy is one too
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("dialog", lambda dialog: (self.faults.append(f"a script said {dialog.message}"), dialog.dismiss()))
        own = (f"{url}/", f"blob:{url}/")
        page.on("request", lambda request: request.url.startswith(own) or self.faults.append(request.url))

    def _check_message(self, message):
        if message.type == "error" and not any(f"status of {status}" in message.text for status in self._expected):
            self.faults.append(f"{message.text} ({message.location['url']})")

    def expect_refusal(self, status):
        """The browser logs every reply that is an error, even one that the page explains."""
        self._expected.add(status)

    def sign_in(self, tenant, path="/ask"):
        self.page.goto(path)
        self.page.get_by_label("API key").fill(tenant.key)
        self.press("Sign in")
        self.page.locator(".page").wait_for()
        return self.page

    def press(self, name):
        self.button(name).click()

    def button(self, name):
        return self.page.locator("dialog[open], body:not(:has(dialog[open]))").get_by_role(
            "button", name=name, exact=True
        )

    def follow(self, name):
        self.page.get_by_role("link", name=name).first.click()

    def confirm(self, name):
        """Presses the button that opens a dialog, and then the one of the same name in it."""
        self.press(name)
        self.page.locator("dialog[open]").wait_for()
        self.press(name)

    def ask(self, question):
        self.page.get_by_label("Question").fill(question)
        self.page.keyboard.press("Enter")

    def settle(self):
        self.page.locator(".page").wait_for()
        self.page.locator("main[aria-busy], .skeleton, .spinner, .commit:empty").first.wait_for(state="detached")

    @property
    def query(self):
        return {name: ",".join(values) for name, values in parse_qs(urlsplit(self.page.url).query).items()}

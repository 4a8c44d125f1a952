"""An application and the library that it imports, for the pages about code."""

from types import SimpleNamespace

from tests.gateway.web.browsing import uploads
from tests.repositories import GitRepo

COOKIE_QUESTION = "How is the session cookie signed?"

_STEPS = "".join(f"    step_{number} = load({number})\n" for number in range(25))
_SESSIONS = (
    "".join(f"def helper_{number}():\n    return {number}\n\n\n" for number in range(40))
    + f"def save(session):\n{_STEPS}    cookie = signed(session)\n    return cookie\n"
)
_SHAPES = """from units import to_metres


class Box:
    def area(self):
        return to_metres(1)


class Cube(Box):
    def area(self): ...


def sure():
    Box().area()


def guess(thing):
    thing.area()


def report():
    sure()


def größe(): ...


def Übergang(): ...
"""
_LEADS = {
    f"web/cookie_{number}.py": f"def read_cookie_{number}(jar):\n" + f"    jar.turn('{'x' * 60}', {number})\n" * 9
    for number in range(30)
}


def codebase(tenant, folder):
    units, repo = GitRepo(folder / "units"), GitRepo(folder / "project")
    units.commit(
        {"pyproject.toml": '[project]\nname = "units"\n', "units.py": "def to_metres(feet):\n    return feet\n"}
    )
    units.commit({"later.py": "def retry_upload_later(upload):\n    return upload.retried\n"})
    repo.commit({"old_name.py": "def lone():\n    return 'a file that is renamed'\n"}, "Begin")
    first, second, _ = uploads(repo)
    files = {
        "README.md": "# Project\n\nIt uploads shapes to a server, and signs what it sends there.\n",
        "old_name.py": None,
        "new_name.py": "def lone():\n    return 'a file that is renamed'\n",
        "net/__init__.py": "",
        "web/sessions.py": _SESSIONS,
        "shapes.py": _SHAPES,
        "tables.py": "".join(f"def entry_{number}():\n    return {number}\n\n\n" for number in range(400)),
        "checks.py": "def check(): ...\n" + "".join(f"def rule_{number}():\n    check()\n" for number in range(201)),
        "fields.py": "class Box:\n    def area(self): ...\n\n\ndef namesake_user():\n    Box().area()\n",
        "tests/test_shapes.py": "from shapes import report\n\n\ndef test_report():\n    report()\n",
    }
    tip = repo.commit(files | _LEADS, "Add shapes", author="Second Author")
    tenant.index(units)
    tenant.index(repo)
    return SimpleNamespace(tenant=tenant, first=first, second=second, tip=tip, repo=repo)

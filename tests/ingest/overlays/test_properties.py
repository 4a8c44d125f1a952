"""A checkout that is edited at random answers just as it does once the same files are committed."""

import random

import pytest

from tests.ingest.overlays.steps import overlay

WORDS = ["ledger", "harbour", "parcel", "tariff", "voyage", "cargo", "berth", "signal", "anchor", "convoy", "pilot"]
FOLDERS = ["", "app/", "app/core/", "examples/", "vendor/lib/", "tests/"]
CONTEXT = {
    ".gitattributes": "app/core/** linguist-generated\n",
    "examples/__init__.py": "",
    "vendor/lib/LICENSE": "Licensed to all.\n",
    "app/package.json": '{"main": "core/index.js"}\n',
}


class Editor:
    """Python files, each a list of functions that call one another."""

    def __init__(self, repo, seed):
        self.repo, self.random, self.files, self.names = repo, random.Random(seed), {}, []
        for _ in range(7):
            self.add_file()

    def line(self):
        one, other = self.random.sample(WORDS, 2)
        callee = self.random.choice(self.names)
        return f"    {one}_{self.random.randrange(999)} = {callee}({other}_of_the_day, {self.random.randrange(999)})\n"

    def name(self):
        self.names.append("_".join([*self.random.sample(WORDS, 2), str(len(self.names))]))
        return self.names[-1]

    def function(self):
        return [f"def {self.name()}(given):\n", *(self.line() for _ in range(self.random.randint(2, 5)))]

    def path(self):
        return f"{self.random.choice(FOLDERS)}{self.random.choice(WORDS)}{self.random.randrange(10**4)}.py"

    def save(self, path):
        text = "\n\n".join("".join(function) for function in self.files[path])
        self.repo.write({path: text.replace("\n", "\r\n") if self.random.random() < 0.1 else text})

    def add_file(self, _=None):
        self.files[path := self.path()] = [self.function() for _ in range(self.random.randint(2, 4))]
        self.save(path)

    def delete_file(self, path):
        del self.files[path]
        self.repo.write({path: None})

    def rename_file(self, path):
        self.files[new := self.path()] = self.files[path]
        self.delete_file(path)
        self.save(new)

    def edit_function(self, path):
        function = self.random.choice(self.files[path])
        place = self.random.randint(1, len(function) - 1)
        function[place : place + self.random.randint(0, 1)] = [self.line()]
        self.save(path)

    def add_function(self, path):
        self.files[path].insert(self.random.randint(0, len(self.files[path])), self.function())
        self.save(path)

    def rename_function(self, path):
        self.random.choice(self.files[path])[0] = f"def {self.name()}(given):\n"
        self.save(path)

    def remove_function(self, path):
        """It goes to another file, or for good."""
        if len(self.files[path]) > 1:
            function = self.files[path].pop(self.random.randrange(len(self.files[path])))
            self.save(path)
            if self.random.random() < 0.5:
                self.files[other := self.random.choice(sorted(self.files))].append(function)
                self.save(other)

    def toggle_context(self, _):
        path = self.random.choice(sorted(CONTEXT))
        self.repo.write({path: None if (self.repo.path / path).exists() else CONTEXT[path]})

    def add_binary(self, _):
        self.repo.write({f"picture{self.random.randrange(3)}.png": b"\0\1\2" + self.random.randbytes(200)})

    def edit(self, times):
        steps = [self.add_file, self.delete_file, self.rename_file, self.edit_function, self.edit_function]
        steps += [self.add_function, self.rename_function, self.remove_function, self.toggle_context, self.add_binary]
        for _ in range(times):
            self.random.choice(steps)(self.random.choice(sorted(self.files)))


def replies(tenant, at, base, editor, names):
    def get(route, **query):
        reply = tenant.http.get(f"/api/{route}", params={"at": at, **query})
        return reply.json() if reply.is_success else reply.status_code

    past = get("grep", pattern="pilot", include_hist=True, max_results=1000)["rows"]
    found = {
        "map": {key: value for key, value in get("map").items() if key != "text"},
        "impact": get("impact", from_commit=base),
        "changes": get("changes", from_commit=base, diffs=True)["changes"],
        "grep": get("grep", pattern="cargo", max_results=1000),
        "past": sorted(map(str, comparable(past, at))),
        "read": tenant.post("/api/read", at=at, names=sorted(editor.files)),
    }
    for name in names:
        found |= {(route, name): get(route, name=name) for route in ("body", "history", "impact")}
        found["symbol", name] = get(f"symbol/{name}")
    for path in editor.files:
        found["blame", path] = get("blame", name=path)["lines"]
    for question in ("where is the cargo tariff of the day", "harbour pilot signal", names[0]):
        reply = tenant.retrieve(question, at=at, max_chars=3000)
        found[question] = reply["evidence"], reply["leads"], reply["fit"]
    return found


def comparable(value, newest=None):
    """Without what only a commit has: its hash, author, date and message."""
    if isinstance(value, list | tuple):
        return [comparable(each, newest) for each in value]
    if not isinstance(value, dict):
        return value
    is_newest = "author" in value and value["commit"] in (newest, "0" * 40)
    dropped = {"uncommitted", "warnings", "commit_by_repo"}
    dropped |= {"commit", "author", "date", "message"} if is_newest or "author" not in value else set()
    if newest and value.get("removed_by") == newest:
        value = value | {"removed_by": None}
    return {key: comparable(each, newest) for key, each in value.items() if key not in dropped}


def marked_files(value):
    """Each file that a row names, with whether the row is marked."""
    if isinstance(value, dict) and "def_key" in value and "file" in value:
        yield value["file"], value.get("uncommitted", False)
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
        yield from marked_files(each)


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 12))])
def test_an_edited_checkout_answers_as_it_does_once_committed(tenant, repo, tmp_path, seed):
    editor = Editor(repo, seed)
    repo.commit(message="Start")
    editor.edit(4)
    base = repo.commit(message="Go on")
    tenant.index(repo)
    editor.repo = checkout = repo.clone(tmp_path / "checkout")
    checkout.clock = repo.clock

    # Some is committed but not pushed, some staged, and the rest only saved. Each overlay builds on the last.
    for finish in (checkout.commit, lambda: checkout.git("add", "--all"), lambda: None):
        editor.edit(4)
        finish()
        at = overlay(tenant, checkout, base)
    names = [*editor.names[-3:], *editor.random.sample(editor.names, 9)]
    before = replies(tenant, at, base, editor, names)

    checkout.git("reset", "--soft", base)
    commit = checkout.commit(message="Finish")
    repo.git("pull", "--quiet", "--ff-only", str(checkout.path), "main")
    tenant.index(repo)
    after = replies(tenant, commit, base, editor, names)

    assert after["impact"]["changed"]
    for asked in after:
        assert comparable(before[asked]) == comparable(after[asked], commit), asked
    changed = set(repo.git("diff", "--name-only", "--no-renames", "-z", base, commit).split("\0"))
    rows = set(marked_files([reply for asked, reply in before.items() if asked != "map" and asked[0] != "history"]))
    assert {(file, is_marked) for file, is_marked in rows if is_marked != (file in changed)} == set()

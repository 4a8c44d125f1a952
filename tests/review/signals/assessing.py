"""Many small histories in one repository, and their assessments."""

from typing import NamedTuple

from gyrus_review.changes import load_changes
from gyrus_review.signals import assess
from gyrus_shared.database import transaction
from gyrus_shared.index.repos import find_repo
from gyrus_shared.messages.calls import Caller
from tests.repositories import START


class Special(NamedTuple):
    mode: str
    content: str


class Indexed:
    def __init__(self, tenant, git, **options):
        name = tenant.index(git, **options)["name"]
        self.caller = Caller(tenant_id=tenant.id)
        with transaction(self.caller) as db:
            self.repo = find_repo(db, name)

    def changes(self, *hashes):
        with transaction(self.caller) as db:
            return load_changes(db, self.repo, hashes)

    def assess(self, *hashes):
        return assess(self.caller, self.repo, self.changes(*hashes))


def import_branches(git, branches, hours=24):
    """Each branch is a list of (files, message) with a root of its own. Gives their tips, from one run of git."""

    def data(content):
        raw = content.encode() if isinstance(content, str) else content
        return b"data %d\n%s\n" % (len(raw), raw)

    stream = []
    for index, commits in enumerate(branches):
        for step, (files, message) in enumerate(commits):
            who = f"Test Author <test@example.invalid> {START + step * hours * 3600} +0000"
            stream += [f"commit refs/heads/b{index:04}\ncommitter {who}\n".encode(), data(message)]
            for path, content in files.items():
                mode, content = content if isinstance(content, Special) else ("100644", content)
                if content is None:
                    stream.append(f"D {path}\n".encode())
                elif mode == "160000":
                    stream.append(f"M {mode} {content} {path}\n".encode())
                else:
                    stream += [f"M {mode} inline {path}\n".encode(), data(content)]
    git.run("fast-import", "--quiet", stdin=b"".join(stream))
    git.git("symbolic-ref", "HEAD", "refs/heads/b0000")
    return git.git("for-each-ref", "--format=%(objectname)", "refs/heads").split()


def signals(assessment):
    return [*assessment.signals, *(signal for change in assessment.changes.values() for signal in change.signals)]


def rules(assessment):
    return {signal.rule for signal in signals(assessment)}

"""Evidence for the tests that need no stack."""

from gyrus_shared.messages.retrieve import Excerpt, RelatedCommit
from gyrus_writer.sources import CitableSources


def excerpt(file, line, code, symbol="", repo="shop"):
    end_line = line + code.removesuffix("\n").count("\n")
    fixed = {"def_key": "key", "score": 0.5, "how": "matches"}
    return Excerpt(repo=repo, file=file, symbol=symbol, line=line, end_line=end_line, code=code, **fixed)


def commit(message, author="Test Author", repo="shop", **change):
    fields = {"commit": "4be1f09" + "a" * 33, "date": "2024-05-31T10:00:00Z", "how": "matches"}
    return RelatedCommit(message=message, author=author, repo=repo, **change, **fields)


def sources(*excerpts, commits=()):
    return CitableSources(dict(enumerate(excerpts, 1)), dict(enumerate(commits, 1)))

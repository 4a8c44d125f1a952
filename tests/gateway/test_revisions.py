"""What a revision means, with git as the oracle."""

import hashlib

import pytest

from tests.clients import Tenant
from tests.repositories import GitRepo


def twins(repo, parent):
    """Two commits whose hashes start with the same four digits."""
    seen, person = {}, "Test Author <test@example.invalid> 1700000000 +0000"
    header = f"tree {repo.git('rev-parse', 'HEAD^{tree}')}\nparent {parent}\nauthor {person}\ncommitter {person}\n\n"
    for number in range(100_000):
        body = f"{header}{number}\n".encode()
        prefix = hashlib.sha1(b"commit %d\0%s" % (len(body), body)).hexdigest()[:4]
        if seen.setdefault(prefix, body) != body:
            for name, twin in (("one", seen[prefix]), ("other", body)):
                repo.git("branch", name, repo.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=twin))
            return prefix
    raise AssertionError("there are only 65,536 prefixes")


@pytest.fixture(scope="module")
def indexed(stack, tmp_path_factory):
    repo, tenant = GitRepo(tmp_path_factory.mktemp("revisions") / "project"), Tenant(stack)
    commits = [repo.commit({"a.py": f"def version():\n    return {number}\n"}, hours=24) for number in range(4)]
    repo.git("tag", "--annotate", "--message=Release", "v1.0", commits[1])
    repo.switch("feature/día", commits[1])
    repo.commit({"b.py": "B = 1\n"})
    repo.switch("main")
    repo.merge("feature/día")
    repo.git("tag", "both", commits[0])
    repo.git("branch", "both", commits[2])
    prefix = twins(repo, commits[0])
    tenant.index(repo)
    return tenant, repo, commits, prefix


def test_revisions_mean_what_they_mean_to_git(indexed):
    tenant, repo, commits, _ = indexed
    names = ["main", "HEAD", "v1.0", "feature/día", "tags/both", "refs/heads/both", commits[2], commits[2][:9].upper()]
    for at in [*names, "main~", "main~3", "main^2", "main^2~1", "v1.0^", "main^0", f"{commits[3][:9]}~2"]:
        reply = tenant.retrieve("version", at=at)
        commit = repo.git("rev-parse", f"{at}^{{commit}}")
        assert reply["commit"] == commit, at
        assert reply["evidence"][0]["code"].strip() == repo.git("show", f"{commit}:a.py")
    assert tenant.retrieve("version", to_commit="v1.0")["commit"] == commits[1]


@pytest.mark.parametrize(
    ("date", "index"),
    [("2023-11-16", 1), ("2023-11-16T22:00:00", 0), ("2023-11-16T22:00:00-01:00", 1), ("2023-11-17 23:00", 2)],
)
def test_a_date_is_the_default_branch_at_that_time(indexed, date, index):
    tenant, _, commits, _ = indexed
    assert tenant.retrieve("version", at=date)["commit"] == commits[index]


@pytest.mark.parametrize(
    ("at", "status", "cause"),
    [
        ("nowhere", 404, "Unknown revision 'nowhere'"),
        ("f" * 40, 404, "Unknown revision"),
        ("main~99", 404, "Unknown revision"),
        ("main^3", 404, "Unknown revision"),
        ("~1", 404, "Unknown revision"),
        ("'; DROP TABLE commits; --", 404, "Unknown revision"),
        ("1999-01-01", 404, "as early as 1999-01-01"),
        ("2023-13-45", 400, "not a valid date"),
        ("both", 400, "refs/heads/both or refs/tags/both"),
        ("{twins}", 400, "ambiguous"),
        ("", 422, "`at`"),
    ],
)
def test_a_bad_revision_is_an_error_and_never_the_tip(indexed, at, status, cause):
    tenant, _, _, prefix = indexed
    reply = tenant.http.post("/api/retrieve", json={"question": "version", "at": at.format(twins=prefix)})
    assert reply.status_code == status
    assert cause in reply.json()["detail"]

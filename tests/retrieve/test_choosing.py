"""A question to more repositories than can be searched, and the summaries by which it chooses."""

import pytest
from sqlalchemy import text

from gyrus_shared.messages.retrieve import MAX_REPOS
from gyrus_shared.search.terms import hashed
from tests.gateway.access.steps import add_rows_for
from tests.harness import eventually
from tests.repositories import GitRepo

KENNEL = {
    "dog.py": 'def feed_dog(dog, bowl):\n    """Give the dog its food."""\n    dog.eat(bowl.food)\n',
    "walk.py": "def walk(leash):\n    return leash.length\n",
}
BANK = {"loan.py": "def loan_interest(loan, rate):\n    return loan.amount * rate\n"}


@pytest.fixture(autouse=True)
def many(tenant):
    add_rows_for(tenant, *(f"idle{number}" for number in range(MAX_REPOS)))


def sql(tenant, statement):
    with tenant.db() as db:
        return [tuple(row) for row in db.execute(text(statement))]


def summarised(tenant, repo, **options):
    tenant.index(repo, embed=True, **options)
    due = "UPDATE jobs SET due_at = now() WHERE kind = 'summary' AND state = 'queued' RETURNING id"
    eventually(lambda: not sql(tenant, due))


def made(tmp_path, name, files):
    repo = GitRepo(tmp_path / name)
    repo.commit(files)
    return repo


def test_meaning_chooses_where_no_word_is_shared_and_within_the_grants(tenant, tmp_path):
    summarised(tenant, made(tmp_path, "first", KENNEL))
    summarised(tenant, made(tmp_path, "second", BANK))
    question = "hungry puppy dinner"
    assert list(tenant.retrieve(question, repos="*")["commit_by_repo"]) == ["first"]
    limited = tenant.member("limited", "read", ["second", *(f"idle{number}" for number in range(MAX_REPOS))])
    assert limited.retrieve(question, repos="*")["warnings"][0].endswith("were asked: none.")


def test_a_repository_that_has_no_summary_yet_is_mentioned(tenant):
    add_rows_for(tenant, "old")
    sql(tenant, "UPDATE repos SET tip = 'abc' WHERE name = 'old' RETURNING id")  # as just after an upgrade
    assert "Of them, 1 could match by name alone" in tenant.retrieve("penguins", repos="*")["warnings"][1]


def test_a_push_replaces_only_the_vectors_of_its_files(tenant, repo):
    rows = "SELECT path, xmin::text FROM file_vectors WHERE embedding IS NOT NULL"
    repo.commit(KENNEL | BANK)
    summarised(tenant, repo)
    before = set(sql(tenant, rows))
    repo.commit({"walk.py": "def walk(leash):\n    return 2 * leash.length\n", "loan.py": None})
    summarised(tenant, repo)
    after = set(sql(tenant, rows))
    assert [path for path, _ in after & before] == ["dog.py"]
    assert [path for path, _ in after - before] == ["walk.py"]


def test_an_excluded_file_loses_its_vector_without_waiting_for_a_summary(tenant, repo):
    repo.commit(KENNEL)
    summarised(tenant, repo)
    tenant.index(repo, embed=True, exclude=["dog.py"])
    assert sql(tenant, "SELECT path FROM file_vectors") == [("walk.py",)]


def test_a_force_push_takes_its_vectors_and_terms_even_once_the_tenant_has_shrunk(tenant, repo):
    first = repo.commit(BANK)
    repo.commit(KENNEL)
    summarised(tenant, repo)
    sql(tenant, "DELETE FROM repos WHERE name LIKE 'idle%' RETURNING id")
    repo.git("reset", "--hard", first)
    summarised(tenant, repo)
    assert sql(tenant, "SELECT path FROM file_vectors") == [("loan.py",)]
    assert sql(tenant, f"SELECT term FROM vocabulary WHERE term = {hashed('leash')}") == []

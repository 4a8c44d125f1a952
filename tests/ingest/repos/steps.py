"""What the tests of a repository's life have in common."""

PAY = "def charge_card():\n    return retry({})\n"
NOTE = "charge_card retries because the vendor drops the first call."


def reachable(member):
    """The notes that a member can list, which must be those that they can recall and export."""
    listed = set(member.listed())
    assert set(member.peek("charge_card retries")) == listed
    assert {record["id"] for record in member.export() if not record["archived_as"]} == listed
    return listed


def with_the_code(tenant, repo):
    """The notes that come back with `charge_card`."""
    return [note["id"] for note in tenant.retrieve("charge_card", repo=repo)["notes"]]

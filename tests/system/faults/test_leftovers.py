"""What a kill leaves on disk, at moments too brief to hit."""

import pytest

from gyrus_ingest.git.remotes import Remote
from gyrus_ingest.repos.guards import Allowance
from tests.repositories import GitRepo
from tests.standins.forge import Forge


@pytest.mark.parametrize("was_fetched", [False, True])
def test_a_mirror_is_fetched_despite_the_locks_of_a_killed_git(tmp_path, was_fetched):
    mirror = tmp_path / "mirror.git"
    with Forge(tmp_path / "forge") as forge:
        hosted = forge.add("shop", {"a.py": "A = 1\n"})
        remote = Remote(forge.clone_url("shop"), Allowance(hosts=[forge.host]), None)
        if was_fetched:
            remote.fetch(mirror)
        (mirror / "refs/heads").mkdir(parents=True, exist_ok=True)
        for name in ("config", "HEAD", "packed-refs", "refs/heads/main"):
            (mirror / f"{name}.lock").touch()
        commit = hosted.git.commit({"a.py": "A = 2\n"})
        remote.fetch(mirror)
    assert GitRepo(mirror).head == commit

"""On random histories, blame agrees with git's."""

import random
import re
from itertools import pairwise

import pytest

from gyrus_retrieve.blame.matching import kept_blocks
from gyrus_retrieve.blame.texts import HashedPiece, Text
from tests.ingest.histories import RandomHistory


class DistinctLines(RandomHistory):
    """No line with words in it is written twice, so each has one right answer. Those of conflict markers have not."""

    def block(self, path):
        value = self.number()
        body = "".join(f"\n    total_of_block_{value}_{step} = weigh_the_parcel({value}, {step})" for step in range(3))
        return f"def function_with_the_number_{value}(first_argument, second_argument):{body}"

    def edit(self):
        blocks = self.blocks(path := self.random.choice(self.paths()))
        place = self.random.randrange(len(blocks))
        edits = [
            [blocks[place], self.block(path)],
            [blocks[place].replace("weigh_", f"weigh_{self.number()}_", 1)],
            [blocks[place].replace("\n ", "\n  ")],
        ]
        blocks[place : place + 1] = self.random.choice(edits)
        self.save(path, blocks)


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(3, 11))])
def test_blame_is_git_blame(tenant, repo, seed):
    history = DistinctLines(repo, seed)
    history.grow(50)
    tenant.index(repo)
    commits = repo.git("rev-list", "--branches").split()
    compared = 0
    for commit in [repo.head, *history.random.sample(commits, 3)]:
        for path in repo.git("ls-tree", "-rz", "--name-only", commit).split("\0")[:-1]:
            output = repo.git("blame", "-w", "-M", "-C", "-ls", "--root", commit, "--", path)
            written = re.findall(r"(?m)^(\w{40}) .*?(\d+)\) .*(?:def|total)", output)
            rows = tenant.get("/api/blame", name=path, at=commit)["lines"]
            ours = {line: row["commit"] for row in rows for line in range(row["line"], row["end_line"] + 1)}
            assert [(ours[int(line)], line) for _, line in written] == written, (commit, path)
            compared += len(written)
    assert compared > 50


def test_kept_lines_are_equal_and_in_order():
    rng = random.Random(1)
    for _ in range(500):
        old, new = (
            rng.choices([b"\n", b"}\n", b" a\n", b"b\n", b"%d\n" % side], k=rng.randrange(30)) for side in (1, 2)
        )
        blocks = kept_blocks(*(Text([HashedPiece.of(b"".join(lines))]) for lines in (old, new)))
        assert all(old[at : at + size] == new[to : to + size] for at, to, size in blocks)
        assert all(a.old + a.size <= b.old and a.new + a.size <= b.new for a, b in pairwise(blocks))

"""Random histories: edits, renames, moves, reverts, branches, merges and force pushes."""

import random


class RandomHistory:
    def __init__(self, repo, seed):
        self.repo, self.random, self.serial = repo, random.Random(seed), 0
        for _ in range(3):
            self.add_file()
        repo.commit(message="Start")

    def grow(self, steps):
        edits = [self.edit] * 4 + [self.add_file, self.delete_file, self.rename_file, self.move_block, self.recode]
        moves = [self.branch, self.branch, self.merge, self.merge, self.revert, self.force_push, self.tag]
        for _ in range(steps):
            if self.random.random() < 0.35:
                self.random.choice(moves)()
                continue
            for _ in range(self.random.randint(1, 3)):
                (self.random.choice(edits) if self.paths() else self.add_file)()
            self.repo.commit(message=f"Step {self.number()}", hours=self.random.choice([1, 1, 5, 0, -30]))

    def number(self):
        self.serial += 1
        return self.serial

    def paths(self):
        found = (path for path in self.repo.path.glob("[!.]*/*") if path.is_file())
        return sorted(str(path.relative_to(self.repo.path)) for path in found)

    def block(self, path):
        name, value = f"name_{self.random.randint(1, 25)}", self.number()
        if path.endswith(".py"):
            function = f"def {name}(x):\n    total = x * {value}\n    return total + {value}"
            return self.random.choice([function, f"class C{name}:\n    def run(self):\n        return {value}"])
        if path.endswith(".c"):
            function = f"/* Number {value}. */\nint {name}(int x)\n{{\n\treturn x * {value};\n}}"
            return self.random.choice([function, f"#ifdef OPTION\n#define {name.upper()} {value}\n#endif"])
        return f"Paragraph {value} about {name}.\nIt has a second line, naïvely."

    def blocks(self, path):
        return (self.repo.path / path).read_bytes().decode().replace("\r\n", "\n").strip("\n").split("\n\n")

    def save(self, path, blocks):
        self.repo.write({path: "\n\n".join(blocks) + self.random.choice(["\n", "\n", ""])})

    def new_path(self, extension):
        return f"{self.random.choice(['src', 'lib', 'döcs'])}/file{self.random.randint(1, 12)}.{extension}"

    def add_file(self):
        path = self.new_path(self.random.choice(["py", "py", "c", "c", "txt"]))
        self.save(path, [self.block(path) for _ in range(self.random.randint(1, 5))])

    def edit(self):
        blocks = self.blocks(path := self.random.choice(self.paths()))
        start = self.random.randint(0, len(blocks))
        blocks[start : start + self.random.randint(0, 1)] = [self.block(path)] * self.random.randint(0, 2)
        self.save(path, blocks)

    def delete_file(self):
        self.repo.write({self.random.choice(self.paths()): None})

    def rename_file(self):
        blocks = self.blocks(path := self.random.choice(self.paths()))
        self.repo.write({path: None})
        self.save(self.new_path(path.rpartition(".")[2]), blocks)

    def move_block(self):
        blocks = self.blocks(source := self.random.choice(self.paths()))
        moved = blocks.pop(self.random.randrange(len(blocks)))
        self.save(source, blocks)
        target = self.random.choice([path for path in self.paths() if path[-2:] == source[-2:]])
        self.save(target, [moved, *self.blocks(target)])

    def recode(self):
        path = self.random.choice(self.paths())
        self.repo.write({path: "\n\n".join(self.blocks(path)).replace("\n", "\r\n")})

    def branches(self):
        return self.repo.git("branch", "--format=%(refname:short)").split()

    def branch(self):
        if self.random.random() < 0.5:
            self.repo.switch(f"branch{self.number()}", "HEAD")
        else:
            self.repo.switch(self.random.choice(self.branches()))

    def merge(self):
        # Conflict markers are committed as they are, which also gives the parsers broken files.
        options = self.random.choice([(), (), ("--strategy-option=theirs",), ("--strategy=ours",)])
        self.repo.merge(self.random.choice(self.branches()), options=options)

    def revert(self):
        self.repo.run("revert", "--no-commit", "HEAD", check=False)
        self.repo.commit(message="Revert")

    def force_push(self):
        self.repo.run("reset", "--hard", f"HEAD~{self.random.randint(1, 3)}", check=False)

    def tag(self):
        self.repo.git("tag", "--annotate", "--message=Release", f"v{self.number()}")

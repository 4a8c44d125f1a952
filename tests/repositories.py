"""Git repositories for tests, built with the git command, which is also their oracle."""

import os
import subprocess
from pathlib import Path

START = 1_700_000_000  # 2023-11-14T22:13:20Z


class GitRepo:
    def __init__(self, path, *init_options):
        self.path = Path(path)
        self.clock = START
        if not self.path.exists():
            self.path.mkdir(parents=True)
            self.git("init", "--quiet", "--initial-branch=main", *init_options)

    def run(self, *args, author="Test Author", check=True, stdin=None):
        """Git's output as bytes. The developer's own git configuration plays no part."""
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": author, f"GIT_{role}_EMAIL": "test@example.invalid"}
            env |= {f"GIT_{role}_DATE": f"@{self.clock} +0000"}
        done = subprocess.run(["git", *args], cwd=self.path, env=env, capture_output=True, input=stdin)
        assert not (check and done.returncode), done.stderr
        return done.stdout

    def git(self, *args, **options):
        return self.run(*args, **options).decode().strip()

    def write(self, files):
        """Text or bytes by path; None deletes."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None, message="Change", *, author="Test Author", hours=1):
        """Commit the working tree, `hours` after the last commit, and give the hash."""
        self.write(files or {})
        self.clock += hours * 3600
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--allow-empty", "--message", message, author=author)
        return self.head

    def merge(self, *branches, files=None, options=()):
        """Merge, with `files` written on top: to settle a conflict, or to add something of the merge's own."""
        self.run("merge", "--quiet", "--no-ff", "--no-commit", *options, *branches, check=False)
        return self.commit(files, f"Merge {', '.join(branches)}")

    def switch(self, branch, start=None):
        """With `start`, the branch is made there."""
        self.git("switch", "--quiet", *(("--create", branch, start) if start else (branch,)))

    def clone(self, path, *options):
        self.git("clone", "--quiet", *options, self.path.as_uri(), str(path))
        return GitRepo(path)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

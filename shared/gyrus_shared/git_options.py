"""How the `gyrus` command and ingest both run git, so that any supported version reads any user's repository."""

import re
from pathlib import Path

OLDEST_GIT = (2, 32)  # older ones silently ignore the variables that keep a token and a redirect in their place

# Another user's repository is safe to read, since no command used here runs its hooks or filters.
ANY_REPOSITORY = ("-c", "safe.directory=*", "-c", "safe.bareRepository=all")
ANY_OWNER_ON_OLD_GIT = {
    "GIT_CONFIG_SYSTEM": str(Path(__file__).with_name("any_owner.gitconfig")),
    "GIT_CONFIG_NOSYSTEM": "0",
}


def why_too_old(version_line: str) -> str | None:
    """Why this git is too old, if it is, given what `git --version` prints."""
    found = re.search(r"(\d+)\.(\d+)", version_line)
    if found and (int(found[1]), int(found[2])) < OLDEST_GIT:
        return f"{version_line.strip()} is too old: Gyrus needs {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later."
    return None

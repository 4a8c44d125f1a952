"""What the command and the server agree on about overlays. It imports nothing, since every command loads it."""

PREFIX = "overlay:"  # of the revision that names one
NO_COMMIT = "0" * 40  # in place of its hash, as in `git blame`

MAX_FILES = 1000
MAX_FILE_BYTES = 512 * 2**10
MAX_BYTES = 16 * 2**20  # of all its text
MAX_MESSAGE_CHARS = 20_000
LIFE_HOURS = 24  # after its files were last sent


def is_overlay(revision: str | None) -> bool:
    return revision is not None and revision.strip().startswith(PREFIX)


def short(revision: str) -> str:
    """How a commit or an overlay is shown to people."""
    return "uncommitted" if is_overlay(revision) else revision[:12]


def name_of_commit(commit: str) -> str:
    """Names a commit or an overlay, worded to follow "in"."""
    return "your uncommitted changes" if commit == NO_COMMIT else commit[:12]

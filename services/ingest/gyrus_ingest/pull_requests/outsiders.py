"""A pull request that no branch of the repository holds is reviewed as an overlay, so its commits enter no index."""

from pathlib import Path

from pygit2.enums import FileMode

from gyrus_ingest.git.command import git
from gyrus_ingest.git.mirrors import temporary_extension
from gyrus_ingest.git.objects import Entry, Objects
from gyrus_ingest.git.remotes import Unreachable
from gyrus_ingest.git.sources import remote_for
from gyrus_ingest.git.store import Unreadable
from gyrus_ingest.overlays.pipeline import make_overlay
from gyrus_ingest.repos.fetching import git_folder
from gyrus_shared.errors import BadInput
from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.job import Job
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.overlays import OverlayFile, OverlayRequest
from gyrus_shared.overlay_terms import MAX_BYTES, MAX_FILE_BYTES, MAX_FILES, MAX_MESSAGE_CHARS
from gyrus_shared.source.decoding import decode, decode_message, is_lfs_pointer
from gyrus_shared.source.languages import language_of

MAX_READ_BYTES = 8 * MAX_BYTES  # of text and binaries together
MAX_MESSAGES = 100


def range_as_overlay(job: Job, caller: Caller, repo: Repo, ref: str, head: str, base: str) -> str:
    """The range from where `head` forked from `base` to a new overlay of all that it has changed since."""
    mirror = git_folder(job, repo, fetch=False)
    if not Objects(mirror / "objects").commit(base):  # another worker's mirror brought it
        mirror = git_folder(job, repo, fetch=True)
    with temporary_extension(mirror, remote_for(repo.tenant_id, repo.source, repo.organisation_id), ref) as folder:
        objects = Objects(folder / "objects")
        if not objects.commit(head):
            raise Unreachable(f"{ref} does not hold {head[:12]} yet.")
        if not (fork_point := objects.merge_base(base, head)):
            raise BadInput("It shares no history with the branch that it is to be merged into.")
        try:
            request = _request(objects, repo, fork_point, head, _messages(folder, fork_point, head))
        except Unreadable as error:
            raise BadInput(f"Its files cannot be read ({error}).") from None
    return f"{fork_point}..{make_overlay(caller, request).at}"


def _request(objects: Objects, repo: Repo, base: str, head: str, message: str) -> OverlayRequest:
    """Nothing is left out, since a part that was not read must not pass."""
    differences = objects.diff(objects.tree_of(base), objects.tree_of(head))
    if len(differences) > MAX_FILES:
        raise BadInput(f"It changes {len(differences):,} files, and one from a fork may change {MAX_FILES:,}.")
    written = {path: new for path, (_, new) in differences.items() if new}
    if sum(objects.size(entry.oid) for entry in written.values() if entry.mode != FileMode.COMMIT) > MAX_READ_BYTES:
        raise BadInput(f"Its files hold over {MAX_READ_BYTES // 2**20} MB, the limit for one from a fork.")
    files = [_file(objects, path, entry) for path, entry in written.items()]
    deleted = sorted(differences.keys() - written.keys())
    return OverlayRequest(repo=repo.name, commit=base, files=files, deleted=deleted, message=message)


def _file(objects: Objects, path: str, entry: Entry) -> OverlayFile:
    if entry.mode == FileMode.COMMIT:
        return OverlayFile(path=path, hash=entry.oid, mode="160000")
    data = objects.read(entry.oid)
    if entry.mode == FileMode.LINK:
        return OverlayFile(path=path, hash=entry.oid, mode="120000", size=len(data))
    file = OverlayFile(path=path, hash=entry.oid, mode="100755" if entry.mode & 0o100 else "100644", size=len(data))
    if is_lfs_pointer(data):
        file.skipped = "lfs-pointer"
    elif (text := decode(data, source=language_of(path) is not None)) is None:
        file.skipped = "binary"
    elif len(data) > MAX_FILE_BYTES:
        raise BadInput(f"{path} is over {MAX_FILE_BYTES // 2**10} KB, the limit for a file from a fork.")
    else:
        file.text = text
    return file


def _messages(folder: Path, base: str, head: str) -> str:
    listed = git(folder, "log", "--reverse", f"--max-count={MAX_MESSAGES}", "--format=%B", f"{base}..{head}")
    return decode_message(listed, None)[:MAX_MESSAGE_CHARS]

"""What the search index holds, and where."""

import zstandard

from gyrus_shared.search.packs import CHUNK_BYTES
from tests.harness import eventually
from tests.ingest.stored import rows


def compacted(tenant):
    """Waits until the search index is at rest."""
    busy = "SELECT kind FROM jobs WHERE lane = 'search' AND state = 'queued'"
    eventually(lambda: not rows(tenant, busy))


def stored_bytes(tenant):
    chunks = rows(tenant, "SELECT data FROM pack_chunks ORDER BY pack, number")
    return b"".join(zstandard.decompress(data, CHUNK_BYTES) for (data,) in chunks)


def copies_on_disk(tenant):
    return list((tenant.stack.home / "cache" / str(tenant.id)).glob("*"))


def bytes_on_disk(tenant):
    found = b""
    for path in copies_on_disk(tenant):
        try:
            found += path.read_bytes()
        except FileNotFoundError:
            continue
    return found


def analysed(tenant):
    return sorted(rows(tenant, "SELECT path, number FROM file_versions"))


def without_times(reply):
    return reply | {"metrics": None}

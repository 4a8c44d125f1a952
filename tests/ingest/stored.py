"""What the index holds, read as the services read it."""

from sqlalchemy import text

from gyrus_shared.index.commits import manifest_at
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.repos import find_repo


def files_at(tenant, commit, name=None):
    """Every text file, by path."""
    with tenant.db() as db:
        return read_files(db, find_repo(db, name).id, commit)


def read_files(db, repo_id, commit):
    documents = load_documents(db, repo_id, manifest_at(db, repo_id, commit).items())
    return {document.path: document.text for document in documents}


def git_files(repo, commit):
    """Every file's bytes, by path, according to git."""
    entries = [entry.split(None, 4)[2:] for entry in repo.run("ls-tree", "-rlz", commit).split(b"\0")[:-1]]
    contents = repo.run("cat-file", "--batch=", stdin=b"".join(oid + b"\n" for oid, _, _ in entries))
    files, start = {}, 1
    for _, size, path in entries:
        files[path.decode()] = contents[start : start + int(size)]
        start += int(size) + 2
    return files


def rows(tenant, query, /, **parameters):
    with tenant.db() as db:
        return [tuple(row) for row in db.execute(text(query), parameters)]


def symbol_changes(tenant, commit):
    """As short phrases, in order."""
    query = "SELECT change, path, symbol, old_path, old_symbol, edited FROM symbol_changes WHERE commit = :commit"
    return sorted(
        f"{change} {path}:{symbol}" + (f" from {old_path}:{old_symbol}{' edited' * edited}" if old_path else "")
        for change, path, symbol, old_path, old_symbol, edited in rows(tenant, query, commit=commit)
    )


def file_changes(tenant, commit, *, own=True):
    query = "SELECT change || ' ' || path FROM file_changes WHERE commit = :commit AND own = :own ORDER BY path"
    return [phrase for (phrase,) in rows(tenant, query, commit=commit, own=own)]


def reasons(tenant, commit):
    """Why each file is not split by symbol."""
    by_key = dict(rows(tenant, "SELECT key, reason FROM blobs"))
    with tenant.db() as db:
        return {path: by_key[key] for path, key in manifest_at(db, find_repo(db, None).id, commit).items()}


def dump(tenant):
    """Every row that indexing writes, less what names the tenant or the repository, and less manifests, which are
    only a short cut: which commits have one depends on where each run started."""
    tables = ("commits", "refs", "blobs", "pieces", "file_changes", "symbol_changes")
    query = "SELECT (to_jsonb(t) - 'tenant_id' - 'repo_id' - 'headroom' - 'sequence')::text FROM {} t ORDER BY 1"
    return {table: rows(tenant, query.format(table)) for table in tables}


def everything(tenant):
    """All stored text, for checking that something is nowhere."""
    return str(dump(tenant)) + str(rows(tenant, "SELECT files FROM manifests"))

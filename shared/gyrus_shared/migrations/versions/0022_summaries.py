"""What a question to very many repositories chooses among them by. Ingest makes it again from the search index."""

from alembic import op

from gyrus_shared.migrations.privileges import isolate, limit_to_granted

revision = "0022"
down_revision = "0021"

VOCABULARY = """
TRUNCATE vocabulary;
ALTER TABLE vocabulary ALTER term TYPE bigint USING 0;
ALTER TABLE repos DROP vocabulary_of, ADD summary_of text;
DELETE FROM jobs WHERE kind = 'vocabulary';
"""

FILE_VECTORS = """
CREATE TABLE file_vectors (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
    number integer, space text COLLATE "C", path text COLLATE "C" NOT NULL, embedding halfvec(384),
    PRIMARY KEY (repo_id, number, space),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (repo_id, number) REFERENCES file_versions (repo_id, number) ON DELETE CASCADE
);
CREATE INDEX file_vectors_by_nearness ON file_vectors USING hnsw (embedding halfvec_ip_ops);
"""


def upgrade() -> None:
    op.execute(VOCABULARY)
    op.execute(FILE_VECTORS)
    isolate("file_vectors")
    limit_to_granted("file_vectors")

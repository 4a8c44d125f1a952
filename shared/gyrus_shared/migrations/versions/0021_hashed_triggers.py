"""A specialist's triggers become terms as the search index has them: the CRC-32 of each stem."""

from zlib import crc32

from alembic import op
from sqlalchemy import text

revision = "0021"
down_revision = "0020"

HASH = text("UPDATE specialists SET triggers = :triggers WHERE tenant_id = :tenant AND id = :id")
RETYPE = """
ALTER TABLE specialists ALTER triggers DROP DEFAULT, ALTER triggers TYPE bigint[] USING triggers::bigint[],
    ALTER triggers SET DEFAULT '{}'
"""


def upgrade() -> None:
    db = op.get_bind()
    for tenant, specialist, stems in db.execute(text("SELECT tenant_id, id, triggers FROM specialists")).all():
        triggers = [str(crc32(stem.encode())) for stem in stems]
        db.execute(HASH, {"triggers": triggers, "tenant": tenant, "id": specialist})
    op.execute(RETYPE)

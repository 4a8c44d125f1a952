"""Usage of models, and monthly caps on it."""

from alembic import op

revision = "0002"
down_revision = "0001"

# `key_id` is no foreign key: what a key spent still counts once the key is gone.
USAGE = """
ALTER TABLE tenants ADD monthly_cap double precision CHECK (monthly_cap >= 0);
ALTER TABLE api_keys ADD monthly_cap double precision CHECK (monthly_cap >= 0);

CREATE TABLE usage (
    tenant_id integer DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    month date, key_id integer, role text, model text,
    calls bigint NOT NULL, input_tokens bigint NOT NULL, output_tokens bigint NOT NULL, cost double precision NOT NULL,
    PRIMARY KEY (tenant_id, month, key_id, role, model)
);
ALTER TABLE usage ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON usage USING (tenant_id = (SELECT current_tenant()));
GRANT SELECT, INSERT, UPDATE ON usage TO gyrus_service;
"""


def upgrade() -> None:
    op.execute(USAGE)

"""API keys, and what the database's owner does to tenants. The gateway manages the rest."""

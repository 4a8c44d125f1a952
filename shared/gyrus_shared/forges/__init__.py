"""GitHub and GitLab as the gateway and ingest both know them: organisations, credentials and webhooks."""

"""GitHub and GitLab as the gateway and ingest both know them: addresses, organisations and credentials."""

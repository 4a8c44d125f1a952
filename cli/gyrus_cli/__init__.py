"""The `gyrus` command: a client of the gateway, and the launcher of the local stack."""

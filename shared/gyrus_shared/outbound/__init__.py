"""HTTP requests to other servers: providers, forges and the gateway."""

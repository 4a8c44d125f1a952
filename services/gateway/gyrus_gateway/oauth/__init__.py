"""Gyrus as an OAuth 2.1 authorization server, for MCP clients and `gyrus login`."""

"""The MCP tools, for both transports. Each is a client of the REST routes that words their replies for an agent."""

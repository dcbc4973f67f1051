"""The REST API for agents. The mem0 and MCP endpoints reuse its authentication, serializers and filters."""

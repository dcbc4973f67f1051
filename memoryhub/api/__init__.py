"""The REST API for agents. The other doors reuse its authentication, serializers and filters."""

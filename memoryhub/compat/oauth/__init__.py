"""The OAuth 2.1 server by which a person connects an assistant to `/mcp`. oauthlib speaks the protocol."""

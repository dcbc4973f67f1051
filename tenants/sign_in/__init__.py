"""How a tenant requires its staff to sign in, and whether a session has done so."""

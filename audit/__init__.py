"""A content-free, append-only hash chain: one for each tenant, and one for the platform."""

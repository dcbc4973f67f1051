"""Tenants, their staff, keys, policies and jobs. Its tables live in the public schema."""

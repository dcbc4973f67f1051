"""The domain. Its tables live in each tenant's schema."""

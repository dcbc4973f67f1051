"""The database backend: django-tenants' own, with the checks that keep tenants apart and requests from hanging."""

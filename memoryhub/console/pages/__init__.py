"""One module of views for each part of a tenant's console."""

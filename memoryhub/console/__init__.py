"""The staff console: pages for reading, explaining and correcting what a tenant's agents remember."""

"""The export of a whole tenant, and its restoration in another installation."""

"""The public schema's tables. Every module here is loaded; import other models from their own module."""

import pkgutil
from importlib import import_module

from tenants.models.job import Job, Routine
from tenants.models.key import ApiKey, Scope
from tenants.models.tenant import Membership, Role, Tenant

__all__ = ["ApiKey", "Job", "Membership", "Role", "Routine", "Scope", "Tenant"]

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

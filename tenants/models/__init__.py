"""The public schema's tables."""

from tenants.models import allowance, invitation, webhook  # Django finds a model only once it is imported
from tenants.models.job import Job, Routine
from tenants.models.key import ApiKey, OperatorKey, Scope
from tenants.models.tenant import Membership, Role, Tenant

"""Rate limits for each key and quotas for each tenant. They are off until a tenant or the operator sets them."""

from tenants.limits.policy import Limits, effective_limits, set_operator_limits
from tenants.limits.requests import count_request

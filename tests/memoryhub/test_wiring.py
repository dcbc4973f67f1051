"""A module that nothing imports would fail silently: its routes, pages, tables, jobs or settings would not exist."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
REGISTERING = ("memories/**/jobs.py", "tenants/**/jobs.py", "memories/**/policy.py", "tenants/**/policy.py")
ROUTED = ("memoryhub/api/routes/[!_]*.py", "memoryhub/console/pages/[!_]*.py")


def modules(*patterns):
    paths = (path for pattern in patterns for path in ROOT.glob(pattern))
    return {".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths}


def test_starting_django_loads_every_model_job_and_policy():
    script = "import django, sys; django.setup(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert modules("*/models/[!_]*.py", *REGISTERING) - set(loaded) == set()


def test_every_module_of_routes_or_pages_is_served():
    from memoryhub.api.urls import routes
    from memoryhub.console.urls import tenant_pages

    served = {route.callback.__module__ for route in (*routes, *tenant_pages)}
    assert served == modules(*ROUTED, "memoryhub/console/chat/page.py")

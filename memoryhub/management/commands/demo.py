"""`memoryhub demo`."""

from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from audit.actor import COMMAND
from memories.providers.embedder import get_embedder
from memoryhub.console.demo import play_story
from memoryhub.management.base import ReportCommand
from tenants.models import Role, Tenant
from tenants.provision import create_tenant
from tenants.scope import tenant_scope
from tenants.staff import create_staff, set_role


class Command(ReportCommand):
    help = "Fill a new or empty tenant with an example story in Chinese and English."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", default="demo", metavar="SLUG", help="made if it is missing (default: demo)")

    def handle(self, *args: Any, **options: Any) -> None:
        slug, email, password = options["tenant"], None, None
        tenant = Tenant.objects.filter(slug=slug).first()
        if tenant is None:
            tenant = create_tenant(COMMAND, slug)
            for operator in User.objects.filter(is_superuser=True):
                set_role(COMMAND, tenant, operator, Role.OWNER)
            email = f"{slug}@demo.invalid"
            password = create_staff(COMMAND, tenant, email, Role.OWNER)[1]
        get_embedder(wait=True)
        with tenant_scope(tenant):
            played = play_story()
        lines = [f"The story is {'now' if played else 'already'} in {slug}. Open /console/{slug}/ on the server."]
        if password:
            lines.append(f"Sign in as {email}. The password, shown only now:\n{password}")
        self.report({"tenant": slug, "email": email, "password": password}, "\n".join(lines))

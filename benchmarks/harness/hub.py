"""A server with default settings, in a throw-away home, and a way into its tenants from this process."""

import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import django

from benchmarks.harness.client import Client
from benchmarks.installation import Installation, Node


class Hub:
    def __init__(self, installation: Installation, node: Node) -> None:
        self.installation, self.node = installation, node

    def client(self, slug: str) -> Client:
        """A client for this tenant, which is made if need be."""
        from audit.actor import COMMAND
        from memories.store.keys import issue_key
        from tenants.models import Scope

        with self.inside(slug):
            return Client(self.node.url, issue_key(COMMAND, Scope.values)[1])

    @contextmanager
    def inside(self, slug: str) -> Iterator[None]:
        from audit.actor import COMMAND
        from tenants.models import Tenant
        from tenants.provision import create_tenant
        from tenants.scope import tenant_scope

        with tenant_scope(Tenant.objects.filter(slug=slug).first() or create_tenant(COMMAND, slug)):
            yield


@contextmanager
def running_hub(keep: Path | None = None, **variables: str) -> Iterator[Hub]:
    """With `keep`, the installation lives in that folder and stays. Django is set up on it, so import models later."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the server is stopped too
    with ExitStack() as stack:
        folder = keep or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="memoryhub-bench-")))
        if keep is None:
            folder.chmod(0o711)  # run as root, PostgreSQL drops to a user who must reach its files
        installation = stack.enter_context(Installation(folder.resolve(), **variables))
        node = installation.serve()
        os.environ.clear()
        os.environ.update(installation.environment, DJANGO_SETTINGS_MODULE="memoryhub.settings")
        django.setup()
        stack.callback(django.db.connections.close_all)
        yield Hub(installation, node)

"""Connects the parts when Django starts."""

from importlib import import_module
from pathlib import Path

from django.apps import AppConfig, apps
from django.db.models.signals import post_delete, post_migrate

# Modules with these names register job handlers and policy sections as they are imported.
REGISTERING = ("jobs", "policy")


class MemoryhubConfig(AppConfig):
    name = "memoryhub"

    def ready(self) -> None:
        from django_q.signals import post_spawn
        from django_tenants.signals import tenant_delete_callback

        from memories.store.statistics import stop_sampling
        from memories.store.vectors import keep_vectors_inline
        from tenants.jobs.worker import start_dispatcher

        # It listens to every model, which makes Django load each row before deleting it. We drop schemas ourselves.
        post_delete.disconnect(tenant_delete_callback)
        post_spawn.connect(start_dispatcher)
        for tune_columns in (stop_sampling, keep_vectors_inline):
            post_migrate.connect(tune_columns, sender=apps.get_app_config("memories"))
        for label in ("tenants", "memories"):
            root = Path(apps.get_app_config(label).path)
            for path in sorted(path for name in REGISTERING for path in root.rglob(f"{name}.py")):
                import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))

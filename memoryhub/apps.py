"""Connects the parts when Django starts."""

from django.apps import AppConfig, apps
from django.db.models.signals import post_delete, post_migrate


class MemoryhubConfig(AppConfig):
    name = "memoryhub"

    def ready(self) -> None:
        from django_tenants.signals import tenant_delete_callback

        from memories.store.statistics import stop_sampling
        from memories.store.vectors import keep_vectors_inline
        from memoryhub import registry  # noqa: F401

        # It listens to every model, which makes Django load each row before deleting it. We drop schemas ourselves.
        post_delete.disconnect(tenant_delete_callback)
        for tune_columns in (stop_sampling, keep_vectors_inline):
            post_migrate.connect(tune_columns, sender=apps.get_app_config("memories"))

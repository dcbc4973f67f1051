"""A changed embedder embeds stored texts again, with no command."""

from memories.models.index import Chunk
from memoryhub.runtime.embedder_watch import start_backlogs
from tenants.jobs.routines import start_due
from tenants.scope import tenant_scope
from tests.fixtures.api import run_jobs


def test_a_worker_with_another_model_embeds_stored_texts_again_and_retries(api, acme, embedding_server):
    def models():
        run_jobs()
        with tenant_scope(acme):
            return Chunk.objects.values("model").distinct().count()

    api.remember("Keeps two tortoises")
    embedding_server.use("wider", 12)
    api.remember("Rides a cargo bike")
    embedding_server.rules = lambda texts: (400, {}) if "tortoises" in texts[0] else None
    assert start_backlogs()
    assert models() == 2
    embedding_server.rules = lambda texts: None
    start_due()
    assert models() == 1

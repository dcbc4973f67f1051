"""`/metrics` and `Server-Timing`."""

from prometheus_client.parser import text_string_to_metric_families


def test_metrics_are_closed_until_the_operator_sets_a_token(api, client_for, settings):
    assert api.get("/metrics").status_code == 404
    settings.MEMORYHUB_METRICS_TOKEN = "scrape-me"
    assert api.get("/metrics").status_code == client_for().get("/metrics").status_code == 401
    assert client_for().get("/metrics", headers={"Authorization": "Bearer scrape-me"}).status_code == 200


def test_metrics_count_routes_stages_and_the_queue_with_no_ids(api, settings):
    settings.MEMORYHUB_METRICS_TOKEN = "scrape-me"
    body = {"user_id": "marker-user", "messages": [{"role": "user", "content": "I keep bees."}]}
    api.ok("POST", "/v1/sessions/marker-session/messages", body)
    reply = api.post("/v1/memories/retrieve", json={"user_id": "marker-user", "query": "bees"})
    stages = {part.partition(";")[0] for part in reply.headers["Server-Timing"].split(", ")}
    assert stages >= {"scan", "keywords", "fetch", "recall", "total"}

    text = api.get("/metrics", headers={"Authorization": "Bearer scrape-me"}).text
    assert "marker" not in text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]

    def value(name, **labels):
        return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())

    assert value("memoryhub_request_seconds_count", route="/v1/memories/retrieve", status="2xx") >= 1
    assert value("memoryhub_recall_stage_seconds_count", stage="scan") >= 1
    assert value("memoryhub_queue_depth", status="queued") >= 1
    assert value("memoryhub_embedding_backlog", tenant="acme") == 1
    assert value("memoryhub_database_connections") >= 1

"""The four `/api` routes take the bodies of their `/v1` twins."""


def test_write_recall_context_and_clear(api):
    alice = {"user_id": "alice"}
    question = alice | {"query": "when is the weekly report due?"}
    memory = api.ok("POST", "/api/memory/write", alice | {"content": "The weekly report is due on Friday"})
    assert api.ok("POST", "/api/memory/recall/", question)["items"][0]["memory_id"] == memory["memory_id"]
    assert api.ok("POST", "/api/session/context", question)["memory_ids"] == [memory["memory_id"]]
    assert api.get("/api/memory/write").status_code == 405
    cleared = api.ok("POST", "/api/memory/clear", alice)
    assert (api.listed(), api.finish(cleared)["status"]) == ([], "succeeded")

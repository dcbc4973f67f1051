import io
import json
import zipfile

from tests.fixtures.traces import files_with


def export(api, **body):
    return api.finish(api.ok("POST", "/v1/exports", body))["result"]["download_url"]


def test_a_person_gets_all_of_their_data_and_nobody_elses(api, talk):
    memory = api.remember("<b>我养蜜蜂</b>", agent_id="helper", metadata={"topic": "bees"})
    api.ok("PATCH", f"/v1/memories/{memory['memory_id']}", {"importance": 0.9, "reason": "It comes up often"})
    api.remember("Bob's own", "bob")
    (message_id,) = talk.say("I live in Leeds.")

    archive = zipfile.ZipFile(io.BytesIO(api.get(export(api, user_id="alice")).content))

    data, page = json.loads(archive.read("data.json")), archive.read("index.html").decode()
    written, learned = data["memories"]
    assert (data["user_id"], written["agent_id"], written["metadata"]) == ("alice", "helper", {"topic": "bees"})
    assert learned["source_message_ids"] == [message_id]
    assert [(one["session_id"], one["content"]) for one in data["messages"]] == [("s1", "I live in Leeds.")]
    assert "It comes up often" in [version["reason"] for version in data["versions"]]
    assert "&lt;b&gt;我养蜜蜂" in page and "I live in Leeds." in page
    assert "Bob" not in json.dumps(data) + page and "binding_key" not in data["versions"][0]


def test_only_a_key_that_could_ask_may_download(api, other_api, client_for, acme):
    api.remember("I keep bees")
    url = export(api, user_id="alice")
    clients = [
        client_for(acme, user_id="alice"),
        client_for(acme, user_id="bob"),
        other_api,
        client_for(acme, ["write"]),
    ]
    assert [client.get(url).status_code for client in [*clients, client_for()]] == [200, 404, 404, 403, 401]
    assert client_for(acme, ["read"]).post("/v1/exports", json={}).status_code == 403
    assert api.post("/v1/exports", json={"user_id": "nobody"}).status_code == 404


def test_a_redaction_withdraws_exports_whether_finished_or_not(api, settings):
    api.remember("The shed code is ZEBRA-5521")
    url, waiting = export(api, user_id="alice"), api.ok("POST", "/v1/exports", {"user_id": "alice"})
    assert files_with("ZEBRA", settings.MEMORYHUB_HOME / "storage")

    api.ok("POST", "/v1/redactions", {"user_id": "alice", "text": "ZEBRA-5521"})

    assert api.get(url).status_code == 404
    assert api.finish(waiting)["error"]["code"] == "export_withdrawn"
    assert not files_with("ZEBRA", settings.MEMORYHUB_HOME / "storage")

from audit.actor import COMMAND
from tenants.jobs import retry_job
from tests.fixtures.api import run_jobs
from tests.fixtures.transfer import chatgpt_conversation, finished, upload


def test_an_import_fails_with_its_extraction_and_a_retry_completes_both(api, in_acme, monkeypatch):
    def broken(*_):
        raise RuntimeError

    reply = upload(api, [chatgpt_conversation("c", "I live in Leeds.")], "conversations.json", user_id="alice").json()
    with monkeypatch.context() as patch:
        patch.setattr("memories.conversations.extraction.extract_messages", broken)
        run_jobs(hurry=True)
    job = api.finish(reply)
    assert (job["status"], job["error"]["code"], job["result"]["imported"]) == ("failed", "import_unlearned", 1)
    retry_job(COMMAND, reply["job_id"])
    assert finished(api, reply)["imported"] == 1 and "Leeds" in api.listed()[0]

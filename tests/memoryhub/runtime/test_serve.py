"""`memoryhub serve`, as a newcomer and an operator meet it."""

import json
import re
import shlex
import signal
import socket

import httpx
import pytest

from benchmarks.installation import Installation, descendants, free_port, still_running, wait_until
from memoryhub.runtime.address import Address
from memoryhub.runtime.errors import StartupError

pytestmark = pytest.mark.slow


@pytest.fixture
def installation(tmp_path):
    with Installation(tmp_path) as installation:
        yield installation


def follow_curl_line(line):
    words = shlex.split(line)
    headers = dict(words[at + 1].split(": ") for at, word in enumerate(words) if word == "-H")
    return httpx.post(words[2], headers=headers, content=words[-1], trust_env=False).raise_for_status().json()


def assert_one_sentence(result, *words):
    assert (result.returncode, result.stdout) == (1, "")
    assert len(result.stderr.splitlines()) == 1, result.stderr
    assert all(word in result.stderr for word in words), result.stderr


def test_the_first_start_and_the_next(installation):
    first = installation.serve()
    lines = [line for line in first.output().splitlines() if line.startswith("curl ")]
    budget, report, who, when = map(follow_curl_line, lines)
    assert who["items"][0]["memory_id"] == budget["memory_id"]
    assert when["items"][0]["memory_id"] == report["memory_id"]

    checks = {check["check"]: check for check in installation.ask("doctor")["checks"]}
    assert [check for name, check in checks.items() if check["status"] != "ok" and name != "disk"] == []
    assert {"database", "extension", "migrations", "embedder", "worker", "backlog", "audit chain"} <= set(checks)

    left = descendants(first.process.pid)
    first.stop(signal.SIGKILL)
    wait_until(lambda: not still_running(left))

    nowhere = f"http://127.0.0.1:{free_port()}"
    variables = {"HF_ENDPOINT": nowhere, "MEMORYHUB_CONDA_CHANNEL": nowhere, "MEMORYHUB_METRICS_TOKEN": "scrape"}
    second = installation.serve("--processes", "2", **variables)
    assert follow_curl_line(lines[3].replace(first.url, second.url))["items"][0]["memory_id"] == report["memory_id"]
    assert httpx.get(f"{second.url}/readyz", trust_env=False).json()["recall"] == "meaning and keywords"
    assert "Password" not in second.output()
    metrics = httpx.get(f"{second.url}/metrics", headers={"Authorization": "Bearer scrape"}, trust_env=False).text
    assert 'memoryhub_request_seconds_count{method="POST",route="/v1/memories/retrieve",status="2xx"} 1.0' in metrics
    assert len(re.findall(r"^process_resident_memory_bytes [1-9]", metrics, re.MULTILINE)) == 1

    left = descendants(second.process.pid)
    assert second.stop(signal.SIGINT) == 0
    wait_until(lambda: not still_running(left), 5)

    log = (installation.home / "logs" / "memoryhub.log").read_text()
    assert all(json.loads(line)["message"] for line in log.splitlines())
    assert re.search(r"API key: +(\S+)", first.output())[1] not in log


def test_it_serves_by_keywords_until_the_embedder_is_back(installation, embedding_server, settings):
    embedding_server.status = 503
    remote = {
        "MEMORYHUB_EMBEDDING_MODEL": "fake",
        "MEMORYHUB_EMBEDDING_BASE_URL": settings.MEMORYHUB_EMBEDDING_BASE_URL,
    }
    node = installation.serve("--processes", "1", **remote)
    write, _, ask, _ = (line for line in node.output().splitlines() if line.startswith("curl "))

    budget = follow_curl_line(write)
    assert follow_curl_line(ask)["items"][0]["memory_id"] == budget["memory_id"]
    assert "keywords only" in node.output()

    embedding_server.status = 200
    wait_until(lambda: any(budget["content"] in body["input"] for _, body in embedding_server.requests), 25)


def test_a_taken_port_is_one_sentence(installation):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert_one_sentence(installation.run("serve", "--port", port), port, "--port")


def test_a_port_is_taken_while_its_web_processes_are_still_starting():
    with Address("127.0.0.1", 0).listen() as listener, pytest.raises(StartupError, match="already in use"):
        Address(*listener.getsockname()).listen()


def test_an_unreachable_database_is_one_sentence_without_its_password(installation):
    url = f"postgresql://someone:hunter2@127.0.0.1:{free_port()}/memoryhub"

    result = installation.run("serve", "--port", "0", DATABASE_URL=url)

    assert_one_sentence(result, "Cannot reach the database", "DATABASE_URL")
    assert "hunter2" not in result.stderr
    assert_one_sentence(installation.run("serve", DATABASE_URL="mysql://someone:hunter2@db/x"), "postgresql://")


def test_the_deploy_checks_are_clean_behind_a_tls_proxy(installation):
    arguments = ("check", "--deploy", "--fail-level", "WARNING")

    result = installation.run(*arguments, MEMORYHUB_PUBLIC_URL="https://memory.example.com")

    assert result.returncode == 0, result.stderr

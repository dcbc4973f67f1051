"""The manual's examples run and print what they are about, its commands parse, and its links lead somewhere."""

import json
import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.core.management import call_command, get_commands, load_command_class

from tests.fixtures.api import run_jobs

ROOT = Path(__file__).parents[1]
PAGES = sorted(str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# What each page's calls with curl must print.
CALLED = {
    "README.md": '"score"',
    "README.zh-CN.md": '"score"',
    "docs/api.md": '"version":2',
    "docs/conversations.md": '"token_count"',
    "docs/documents.md": '"job_id"',
    "docs/forgetting.md": '"forgotten"',
    "docs/import-export.md": '"import_id"',
    "docs/personal-data.md": '"job_id"',
    "docs/privacy.md": '"erasure_id"',
    "docs/recall.md": '"items"',
    "docs/shaping.md": '"value":"40"',
    "docs/sharing.md": '"kind":"memory"',
    "docs/webhooks.md": '"secret"',
}


def blocks(page, language):
    return [code for found, code in FENCED.findall((ROOT / page).read_text()) if found == language]


def calls(page):
    return "".join(code for code in blocks(page, "sh") if re.search(r"^(curl|hub) ", code, re.MULTILINE))


def run_python(code, names):
    # On a thread, since an example may start an event loop.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(exec, code, names).result()


def run_shell(script, folder):
    """It stops at the first reply that is an error."""
    script = re.sub(r"(http://)?(127\.0\.0\.1|localhost):8000", os.environ["MEMORYHUB_URL"], script)
    strict = 'curl() { command curl --noproxy "*" --fail-with-body "$@"; }\n'
    done = subprocess.run(["sh", "-euc", strict + script], cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def reader(server, api, monkeypatch):
    """The environment of someone who follows the manual."""
    for name in ("MEMORYHUB_URL", "URL"):
        monkeypatch.setenv(name, server)
    for name in ("MEMORYHUB_API_KEY", "KEY"):
        monkeypatch.setenv(name, api.key)


def undated_lines(text):
    """Less a context's headings: which one a fact stands under is the judges' choice."""
    return {line for line in re.sub(r"\d{4}-\d\d-\d\d", "DATE", text).splitlines() if not line.endswith(":")}


def test_the_tutorial_prints_what_it_shows(reader, worker, chat_server, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", chat_server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    chat_server.reply("Try an apple.", always=True)
    names, printed, shown = {}, [], []
    for language, code in FENCED.findall((ROOT / "docs/tutorial.md").read_text()):
        if language == "python":
            run_python(code, names)
            output = capsys.readouterr().out
        elif language == "text":
            printed.append(output)
            shown.append(code)
    missing = [undated_lines(text) - undated_lines(real) for text, real in zip(shown, printed, strict=True)]
    assert not any(missing), "\n".join(printed)
    _, corrected, _, forgotten, _ = printed
    assert "Leeds" not in corrected
    assert "114" not in forgotten
    assert "allergic to peanuts" in chat_server.requests[-1].prompt


@pytest.mark.parametrize(
    ("page", "printed"),
    [("python-client.md", ["Friday afternoons", "shellfish", "peanuts", "Porto"]), ("mem0.md", ["peanuts"])],
)
def test_the_python_examples_run(page, printed, reader, worker, capsys):
    for example in blocks(f"docs/{page}", "python"):
        run_python(example, {})
    output = capsys.readouterr().out
    assert [words for words in printed if words not in output] == []


def test_the_proxy_example_prints_the_answer(reader, provider, capsys):
    provider.answer = "Try an apple."
    run_python(*blocks("docs/proxy.md", "python"), {})
    assert capsys.readouterr().out == "Try an apple."


def test_the_provisioning_example_makes_a_tenant(reader, monkeypatch, capsys):
    call_command("key", "create", "--operator", "--json")
    monkeypatch.setenv("MEMORYHUB_OPERATOR_KEY", json.loads(capsys.readouterr().out)["api_key"])
    run_python(*blocks("docs/provisioning.md", "python"), names := {})
    names["operator"].delete("/v1/tenants/initech").raise_for_status()
    assert names["for_one_user"] and "'memories': 0" in capsys.readouterr().out


def test_no_page_has_python_that_is_not_run():
    run = {"tutorial", "python-client", "mem0", "proxy", "provisioning", "webhooks"}
    assert {Path(page).stem for page in PAGES if blocks(page, "python")} == run


@pytest.mark.parametrize("page", [page for page in PAGES if calls(page)])
def test_the_curl_examples_run(page, reader, receiver, tmp_path):
    script = calls(page).replace("https://backend.example.com/hooks", receiver.url)
    assert CALLED[page] in run_shell(script, tmp_path).replace('": ', '":')


def test_the_webhook_example_verifies_an_event(reader, api, receiver, tmp_path):
    script = calls("docs/webhooks.md").replace("https://backend.example.com/hooks", receiver.url)
    secret = json.loads(run_shell(script, tmp_path))["secret"]
    api.ok("POST", "/v1/memories", {"user_id": "alice", "content": "Likes jazz"})
    run_jobs(hurry=True)
    headers, body = receiver.requests[0]
    names = {"secret": secret, "request": SimpleNamespace(headers=headers, body=body)}
    run_python(*blocks("docs/webhooks.md", "python"), names)
    assert names["event"]["type"] == "memory.created"


def test_the_commands_take_the_arguments_shown():
    command = re.compile(r"^(?:\w+=\S+ )*(?:\./run|memoryhub) ([^|>\n]*)", re.MULTILINE)
    lines = [line for page in PAGES for code in blocks(page, "sh") for line in command.findall(code)]
    assert lines
    for line in lines:
        name, *arguments = shlex.split(line.replace("KEY_ID", "0" * 32), comments=True)
        if name not in ("test", "train"):
            load_command_class(get_commands()[name], name).create_parser("memoryhub", name).parse_args(arguments)


def test_the_linked_files_exist():
    links = [(page, file) for page in PAGES for file in re.findall(r"\]\(([\w./-]+)[#)]", (ROOT / page).read_text())]
    assert links
    assert [(page, file) for page, file in links if not ((ROOT / page).parent / file).exists()] == []


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_files_that_contributors_are_sent_to_exist(page):
    named = re.findall(r"`(\w+/[\w/.]+)`", (ROOT / page).read_text())
    assert named
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_the_walk_through_names_each_file_once():
    walk = (ROOT / "docs/architecture.md").read_text().partition("## One message in")[2].partition("\n## ")[0]
    named = re.findall(r"`([\w/]+\.py)`", walk)
    assert named
    assert len(named) == len(set(named))

"""The Python examples in the docs run, and print what they are about."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("page", "printed"),
    [("python-client.md", ["Friday afternoons", "shellfish", "peanuts", "Porto"]), ("mem0.md", ["peanuts"])],
)
def test_the_examples_run(page, printed, server, api, worker, monkeypatch, capsys):
    monkeypatch.setenv("MEMORYHUB_URL", server)
    monkeypatch.setenv("MEMORYHUB_API_KEY", api.key)
    for example in re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL):
        # On a thread, since an example may start an event loop.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(exec, example, {}).result()
    output = capsys.readouterr().out
    assert [words for words in printed if words not in output] == []

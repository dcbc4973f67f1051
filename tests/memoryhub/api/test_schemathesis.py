"""Generated requests, valid and not, against every operation in the OpenAPI document.

For a long run: `SCHEMATHESIS_EXAMPLES=200 ./run test tests/memoryhub/api/test_schemathesis.py`.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_request_breaks_the_server_or_its_document(api, server, tmp_path, monkeypatch):
    monkeypatch.setattr("tenants.outbound.resolve", lambda host, port: [])  # no made-up address is looked up or called
    (tmp_path / "openapi.json").write_bytes(api.get("/openapi.json").content)
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", "openapi.json"),
        *("--url", server, "--max-redirects", "0"),
        *("--header", f"Authorization: Bearer {api.key}", "--checks", CHECKS, "--seed", "1", "--no-color"),
        *("--phases", "coverage,fuzzing" if EXAMPLES else "fuzzing", "--max-examples", EXAMPLES or "4"),
        *("--request-timeout", "120", "--suppress-health-check", "all", "--generation-database", "none"),
    ]

    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert result.returncode == 0, result.stdout + result.stderr

"""The TypeScript client as its users get it: packed, unpacked into another project, and compiled there with `ai`."""

import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CLIENT = Path(__file__).parents[2] / "clients/typescript"
EXAMPLES = re.findall(r"```ts\n(.*?)```", (CLIENT.parents[1] / "docs/typescript-client.md").read_text(), re.DOTALL)
TSC = "--strict --skipLibCheck --target es2022 --module nodenext --lib es2023,dom"


def run(folder, command, **variables):
    options = {"capture_output": True, "text": True, "timeout": 300, "env": os.environ | variables}
    done = subprocess.run(command.split(), cwd=folder, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def packages():
    if not shutil.which("npm"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("npm is not on PATH.")
    run(CLIENT, "npm install --prefer-offline --no-audit --no-fund")
    return CLIENT / "node_modules"


@pytest.fixture(scope="module")
def project(packages, tmp_path_factory):
    """The other packages are linked, so that they are fetched once."""
    folder = tmp_path_factory.mktemp("project")
    run(CLIENT, f"npm pack --pack-destination {folder}")
    with tarfile.open(next(folder.glob("*.tgz"))) as packed:
        packed.extractall(folder / "node_modules", filter="data")
    (folder / "node_modules/package").rename(folder / "node_modules/memoryhub-client")
    for name in ("ai", "openapi-fetch", "zod"):
        (folder / "node_modules" / name).symlink_to(packages / name)
    (folder / "package.json").write_text('{"type": "module"}')
    for name, code in zip(("tutorial.ts", "documented.ts"), EXAMPLES, strict=True):
        (folder / name).write_text(code)
    shutil.copytree(Path(__file__).with_name("typescript"), folder, dirs_exist_ok=True)
    run(folder, f"{packages}/.bin/tsc {TSC} tutorial.ts documented.ts types.ts")
    return folder


def test_the_types_are_those_of_the_openapi_document(packages, server, tmp_path):
    run(CLIENT, "npm run generate", MEMORYHUB_URL=server, SCHEMA=str(tmp_path / "schema.ts"))
    fresh = (tmp_path / "schema.ts").read_text() == (CLIENT / "src/schema.ts").read_text()
    assert fresh, f"Run `npm run generate` in clients/typescript beside a server, or copy {tmp_path}/schema.ts."


def test_it_runs_the_tutorial(project, server, api, worker):
    printed = run(project, "node tutorial.js", MEMORYHUB_URL=server, MEMORYHUB_API_KEY=api.key)
    _, remembered, corrected, forgotten = printed.split("<memory_context>")
    assert "114" in remembered and "Leeds" in remembered
    assert "Porto" in corrected and corrected.count("Leeds") == corrected.count("Superseded: I live in Leeds.") == 1
    assert "peanuts" in forgotten and "114" not in forgotten and "Signed: true" in forgotten
    assert api.listed() == []


def test_retries_paging_and_the_middleware(project, server, api):
    assert "# fail 0" in run(
        project, "node --test-reporter=tap checks.js", MEMORYHUB_URL=server, MEMORYHUB_API_KEY=api.key
    )

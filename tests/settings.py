"""The product's own settings, on a throw-away home. Tests never touch a developer's installation or database."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="memoryhub-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)

for _name in [name for name in os.environ if name.startswith("MEMORYHUB_") and name != "MEMORYHUB_CACHE"]:
    del os.environ[_name]
os.environ.pop("DATABASE_URL", None)
os.environ.update(
    MEMORYHUB_HOME=_home,
    # For child processes, which share this home.
    DJANGO_SETTINGS_MODULE="memoryhub.settings",
    # Playwright's sync API keeps an event loop on the tests' thread.
    DJANGO_ALLOW_ASYNC_UNSAFE="true",
    MEMORYHUB_LLM_GATHER_SECONDS="0",
    MEM0_TELEMETRY="False",
    MEM0_DIR=f"{_home}/mem0",
)

from memoryhub.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

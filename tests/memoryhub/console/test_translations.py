"""The Chinese catalogue has every phrase of the console, and its compiled form is fresh."""

import gettext
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
CATALOGUE = "memoryhub/console/locale/zh_Hans/LC_MESSAGES/django"


def phrases(compiled):
    with compiled.open("rb") as file:
        return {key: value for key, value in gettext.GNUTranslations(file)._catalog.items() if key}


@pytest.mark.skipif(not shutil.which("xgettext"), reason="GNU gettext is not installed.")
def test_every_phrase_is_translated_and_compiled(tmp_path):
    shutil.copytree(ROOT / "memoryhub/console", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "templates", tmp_path / "templates", ignore=lambda folder, _: ignored(folder))
    extract = [sys.executable, "-Pm", "django", "makemessages", "-l", "zh_Hans", "-e", "html,py,txt", "--no-obsolete"]
    subprocess.run(extract, cwd=tmp_path, env={"PATH": str(Path(shutil.which("xgettext")).parent)}, check=True)
    fresh = tmp_path / "locale/zh_Hans/LC_MESSAGES/django.po"
    for lacking in ("--untranslated", "--only-fuzzy"):
        assert subprocess.check_output(["msgattrib", lacking, fresh], text=True) == ""
    subprocess.run(["msgfmt", "--check-format", "-o", tmp_path / "fresh.mo", fresh], check=True)
    assert phrases(tmp_path / "fresh.mo") == phrases(ROOT / f"{CATALOGUE}.mo")


def ignored(folder):
    """The end users' pages have a catalogue of their own."""
    return ["portal", "privacy"] if Path(folder).name == "templates" else []


def test_the_language_follows_the_browser_until_it_is_switched(auditor):
    assert "审核队列" in auditor.get(auditor.root, headers={"Accept-Language": "zh-CN"}).text
    auditor.send("/accounts/language/", language="en")
    assert "Review queue" in auditor.get(auditor.root, headers={"Accept-Language": "zh-CN"}).text

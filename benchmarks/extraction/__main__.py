"""Precision and recall of rule-based extraction and reconciliation on model-labelled sets. Needs no database."""

import argparse
import os
import tempfile

import django


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", action="store_true", help="list what the rules get wrong in the development part")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(MEMORYHUB_HOME=home, DJANGO_SETTINGS_MODULE="memoryhub.settings")
        django.setup()
        from benchmarks.extraction.scoring import report

        report(misses=arguments.misses)


if __name__ == "__main__":
    main()

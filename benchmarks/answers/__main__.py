"""Accuracy, tokens and cost of answering LoCoMo's or LongMemEval's questions with your own chat model.

The model is the one in MEMORYHUB_LLM_*, and your provider charges for it. Run the same command again to resume.
"""

import argparse
import hashlib
import json
import os
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.answers.histories import History, UnreadableSet, read_histories
from benchmarks.harness.hub import running_hub
from benchmarks.harness.report import show


def main() -> None:
    options = _options()
    prefixes = ("MEMORYHUB_LLM_", "MEMORYHUB_EMBEDDING_")
    variables = {name: value for name, value in os.environ.items() if name.startswith(prefixes)}
    if not (variables.get("MEMORYHUB_LLM_BASE_URL") and variables.get("MEMORYHUB_LLM_MODEL")):
        sys.exit("Set MEMORYHUB_LLM_BASE_URL and MEMORYHUB_LLM_MODEL: this benchmark needs a chat model.")
    try:
        histories = read_histories(options.file)[: options.histories]
    except UnreadableSet as error:
        sys.exit(str(error))
    _claim_folder(options, variables)
    _run([replace(each, questions=each.questions[: options.questions]) for each in histories], options, variables)


def _run(histories: list[History], options: argparse.Namespace, variables: dict[str, str]) -> None:
    with running_hub(options.folder, **variables) as hub:
        from django.conf import settings

        from benchmarks.answers.asking import Reply
        from benchmarks.answers.run import Run
        from memories.providers.chat import ChatError, ChatModel
        from memories.providers.chat.selection import installation_endpoint

        model = ChatModel(installation_endpoint(), timeout=settings.MEMORYHUB_LLM_TIMEOUT)
        try:
            model.ask([{"role": "user", "content": "Say hello."}], Reply)
            run = Run(hub, model, options)
            run.go_through(histories)
        except ChatError as error:
            sys.exit(f"{error} Run the same command again to go on from here.")
        except KeyboardInterrupt:
            sys.exit("Stopped. Run the same command again to go on from here.")
        show(run.figures(), options.json)


def _claim_folder(options: argparse.Namespace, variables: dict[str, str]) -> None:
    """Results of two set-ups must not be mixed in one figure."""
    with options.file.open("rb") as file:
        set_up = {"file": hashlib.file_digest(file, "sha256").hexdigest()}
    set_up |= {name: variables.get(name) for name in ("MEMORYHUB_LLM_MODEL", "MEMORYHUB_EMBEDDING_MODEL")}
    set_up |= {name: getattr(options, name) for name in ("judge_model", "local", "max_tokens")}
    options.folder.mkdir(parents=True, exist_ok=True)
    saved = options.folder / "set_up.json"
    if not saved.exists():
        saved.write_text(json.dumps(set_up))
    if changed := [name for name, value in json.loads(saved.read_text()).items() if set_up.get(name) != value]:
        sys.exit(f"{options.folder} holds a run with another {' and '.join(changed)}. Give a new folder.")


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench answers", description=__doc__)
    add, prices = parser.add_argument, {"type": float, "nargs": 2, "metavar": ("READ", "WRITTEN")}
    add("file", type=Path, help="a JSON file in LoCoMo's or LongMemEval's format")
    add("--folder", type=Path, required=True, help="keeps the installation and answers.jsonl")
    add("--histories", type=_positive, help="use only the first few histories")
    add("--questions", type=_positive, help="ask only the first few questions of each")
    add("--max-tokens", type=_positive, default=4000, help="of each context (4000)")
    add("--local", action="store_true", help="let the local judges draw the memories, and the model only answer")
    add("--judge-model", help="another model at the same endpoint, to grade the answers")
    add("--price", **prices, help="of a million tokens")
    add("--judge-price", **prices, help="if the judge's differs")
    add("--parallel", type=_positive, default=4, help="questions at once (4)")
    add("--json", action="store_true")
    return parser.parse_args()


if __name__ == "__main__":
    main()

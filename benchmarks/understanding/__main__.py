"""What is kept of natural chats with no chat model, what is retired when it changes, and what a context then holds."""

import argparse
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from benchmarks.harness.hub import running_hub
from benchmarks.harness.model import standing_in
from benchmarks.harness.report import show
from benchmarks.understanding import chats, public
from benchmarks.understanding.replay import Recording


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub bench understanding", description=__doc__)
    parser.add_argument("--chats", choices=["held_out", "development", "none"], default="held_out")
    parser.add_argument("--misses", action="store_true", help="list what goes wrong in development or replayed chats")
    parser.add_argument("--locomo", type=Path, metavar="FILE", help="locomo10.json, or a part of it")
    parser.add_argument("--memora", type=Path, metavar="FILE", help="Memora's monthly sessions, one JSON value a line")
    parser.add_argument("--replay", type=Path, metavar="FOLDER", help="take a chat model's replies from this folder")
    parser.add_argument("--record", action="store_true", help="add to it the prompts that have no exact reply")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    figures: dict[str, Any] = {}
    if options.record and not options.replay:
        parser.error("--record needs --replay FOLDER")
    recording = Recording(options.replay) if options.replay else None
    if recording and not recording.has_replies:
        if not options.record or options.chats == "none":
            parser.error(f"{options.replay} holds no replies. Use --record to write the chats' prompts")
        recording.prepare(Path(__file__).with_name(f"{options.chats}.jsonl"))
        show({"prompts written": recording.write_prompts()}, options.json)
        return
    stand_in = standing_in(recording.answer) if recording else nullcontext({})
    with stand_in as model, running_hub(MEMORYHUB_LLM_GATHER_SECONDS="0", **model) as hub:
        client = hub.client("understanding")
        if options.chats != "none":
            path = recording.chats if recording else Path(__file__).with_name(f"{options.chats}.jsonl")
            tally = chats.measure(client, path)
            figures["chats"] = tally.shares()
            if options.misses and (recording or options.chats == "development"):
                print("\n".join(sorted(tally.misses)))
        if options.locomo:
            figures["locomo"] = public.measure_locomo(client, options.locomo).shares()
        if options.memora:
            figures["memora"] = public.measure_memora(client, options.memora).shares()
    if recording:
        figures["replay"] = dict(recording.counts)
        if options.record:
            figures["prompts written"] = recording.write_prompts()
    show(figures, options.json)


if __name__ == "__main__":
    main()

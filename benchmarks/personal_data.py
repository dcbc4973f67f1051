"""Precision and recall of the personal-data patterns, and how their time grows with the text.

    python -m benchmarks.personal_data FILE

FILE has the form of `synth_dataset_v2.json` in microsoft/presidio-research (MIT): sentences with labelled spans.
A finding is right if it overlaps a labelled span of its kind; a span is found if a finding covers all of it.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from typing import Any

from memories.text.personal_data import KINDS, find_personal_data

LABELS = {
    "EMAIL_ADDRESS": "email",
    "PHONE_NUMBER": "phone",
    "CREDIT_CARD": "card",
    "IBAN_CODE": "iban",
    "US_SSN": "ssn",
    "IP_ADDRESS": "ip",
}
REPEATED = ("1", "1 ", "4111 ", "a", "a@", "a.", ":", "+1", "GB82 ", "password ", "token=", "sk-", "eyJ-", "://a:")


def report_accuracy(sentences: list[dict[str, Any]]) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for sentence in sentences:
        findings = find_personal_data(sentence["full_text"])
        spans = [(LABELS.get(s["entity_type"]), s["start_position"], s["end_position"]) for s in sentence["spans"]]
        for kind, start, end in spans:
            if kind:
                counts[kind, "labelled"] += 1
                counts[kind, "found"] += any(f.kind == kind and f.start <= start and f.end >= end for f in findings)
        for f in findings:
            counts[f.kind, "findings"] += 1
            counts[f.kind, "right"] += any(
                f.kind == kind and f.start < end and f.end > start for kind, start, end in spans
            )
    print("| Kind | Labelled | Findings | Precision | Recall |\n|---|---|---|---|---|")
    for kind in KINDS:
        labelled, findings_count = counts[kind, "labelled"], counts[kind, "findings"]
        precision = f"{counts[kind, 'right'] / findings_count:.2f}" if findings_count else "-"
        recall = f"{counts[kind, 'found'] / labelled:.2f}" if labelled else "-"
        print(f"| {kind} | {labelled} | {findings_count} | {precision} | {recall} |")


def seconds(text: str) -> float:
    started = time.process_time()
    find_personal_data(text)
    return time.process_time() - started


def report_growth(prose: str) -> None:
    print("\n| Text | 100,000 characters | 400,000 characters | Ratio (4 is linear) |\n|---|---|---|---|")
    for name, unit in {"the sentences": prose, **{f"`{unit}` repeated": unit for unit in REPEATED}}.items():
        short, long = (seconds((unit * (size // len(unit) + 1))[:size]) for size in (100_000, 400_000))
        print(f"| {name} | {short * 1000:.0f} ms | {long * 1000:.0f} ms | {long / short:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    data = json.loads(parser.parse_args().file.read_text(encoding="utf-8"))
    report_accuracy(data)
    report_growth("\n".join(sentence["full_text"] for sentence in data))

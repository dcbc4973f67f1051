"""How well statements are sorted into a tenant's categories and profile fields with no chat model."""

import os
from pathlib import Path

import django
import yaml


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
    django.setup()
    from memories.providers.embedder import get_embedder
    from memories.shaping.policy import ShapingPolicy
    from memories.shaping.sorting import sort_statements

    get_embedder(wait=True)
    for half, cases in yaml.safe_load(Path(__file__).with_name("cases.yaml").read_text(encoding="utf-8")).items():
        shapes = [{name: case[name] for name in ("name", "description", "examples")} for case in cases]
        policy = ShapingPolicy.model_validate({"categories": shapes, "profile_fields": shapes})
        for group, verb in (("said", "found"), ("near", "wrongly taken")):
            fits = [(case["name"], fit) for case in cases for fit in sort_statements(policy, case[group])]
            for kind in ("category", "profile_field"):
                count = sum(getattr(fit, kind) == name for name, fit in fits)
                print(f"{half}, as a {kind}: {verb} {count} of {len(fits)}")


if __name__ == "__main__":
    main()

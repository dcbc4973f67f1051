from memories.transfer.tenant import exporting
from tenants.jobs import progress


def test_a_tenants_export_shows_its_progress_while_it_runs(api, monkeypatch):
    for number in range(3):
        api.remember(f"Note {number}", dedupe=False)
    started, seen, as_json = api.ok("POST", "/v1/exports", {}), [], exporting._json

    def watched(row):
        seen.append(api.ok("GET", f"/v1/jobs/{started['job_id']}")["progress"])
        return as_json(row)

    monkeypatch.setattr(progress, "EVERY_SECONDS", 0)
    monkeypatch.setattr(exporting, "_json", watched)
    assert api.finish(started)["progress"] == 1
    assert seen == sorted(set(seen)) and seen[0] == 0 and 0.9 < seen[-1] < 1

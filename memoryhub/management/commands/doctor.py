"""`memoryhub doctor`."""

from dataclasses import asdict
from typing import Any

from memoryhub.doctor import examine
from memoryhub.management.base import ReportCommand


class Command(ReportCommand):
    help = "Check the installation and name the remedy for what is wrong. Exits 1 if a check fails."
    needs_database = False

    def handle(self, **options: Any) -> None:
        styles = {"ok": self.style.SUCCESS, "warn": self.style.WARNING, "fail": self.style.ERROR}
        findings = []
        for finding in examine():
            findings.append(finding)
            if not self.as_json:
                status = styles[finding.status](f"{finding.status:<4}")
                self.stdout.write(f"{status}  {finding.check:<12} {finding.detail} {finding.remedy}".rstrip())
        healthy = all(finding.status != "fail" for finding in findings)
        if self.as_json:
            self.report({"ok": healthy, "checks": [asdict(finding) for finding in findings]}, "")
        if not healthy:
            raise SystemExit(1)

"""The whole check of a tenant's audit trail, which the API, the console and the commands run."""

from audit.chain import Verdict
from audit.checkpoints import verify_with_checkpoints
from memories.store.versions import verify_versions


def verify_audit() -> Verdict:
    return verify_versions(verify_with_checkpoints())

"""The checks that need no database."""

import shutil
import uuid

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from memories.providers.embedder import Embedder, EmbedderUnavailable, embedder_status, get_embedder
from memories.providers.judges import JudgesUnavailable, get_judges
from memoryhub.doctor.finding import Finding

GIB = 2**30


def disk() -> Finding:
    """`purge` rewrites a table before it frees the old one, so a nearly full disk stops erasure too."""
    free = shutil.disk_usage(settings.MEMORYHUB_HOME).free / GIB
    detail = f"{free:.1f} GiB free for {settings.MEMORYHUB_HOME}."
    if free >= 2:
        return Finding("disk", "ok", detail)
    return Finding("disk", "fail" if free < 0.2 else "warn", detail, "Free some space, or move MEMORYHUB_HOME.")


def storage() -> Finding:
    try:
        default_storage.delete(default_storage.save(f"doctor-{uuid.uuid4().hex}", ContentFile(b"probe")))
    except Exception as error:  # each kind of storage has errors of its own
        detail = f"A file could not be written ({type(error).__name__})."
        return Finding("storage", "fail", detail, "Check MEMORYHUB_STORAGE, its permissions and its credentials.")
    return Finding("storage", "ok", "Files can be written and deleted.")


def embedder() -> Finding:
    loaded, status = get_embedder(wait=True), embedder_status()
    if loaded:
        return _try_long_text(loaded, status.model)
    if status.state == "off":
        return Finding("embedder", "warn", "Off, so recall uses keywords only.", "Unset MEMORYHUB_EMBEDDING_MODEL.")
    if settings.MEMORYHUB_EMBEDDING_BASE_URL:
        remedy = "Check MEMORYHUB_EMBEDDING_BASE_URL, _MODEL and _API_KEY."
    else:
        remedy = "Check the network, set HF_ENDPOINT to a mirror, or set MEMORYHUB_EMBEDDING_MODEL to a model's folder."
    return Finding("embedder", "fail", f"{status.model} is unavailable ({status.detail}).", remedy)


def judges() -> Finding:
    try:
        get_judges().load()
    except JudgesUnavailable as error:
        remedy = (
            "Check the network, set HF_ENDPOINT to a mirror, or set MEMORYHUB_JUDGE_BASE to the base model's folder."
        )
        return Finding("judges", "fail", f"Nothing is learned from messages without them ({error.cause}).", remedy)
    return Finding("judges", "ok", "They are built, and load.")


def _try_long_text(loaded: Embedder, model: str) -> Finding:
    """An endpoint that embeds one word may still fail on a full chunk of digits and marks, which is many tokens."""
    try:
        loaded.embed([loaded.split("1, 2; " * loaded.max_tokens)[0], "a short text"])
    except EmbedderUnavailable as error:
        detail = f"{model} embeds a word, but not a long text ({error})."
        return Finding("embedder", "fail", detail, "See the endpoint's log, and raise its context and batch sizes.")
    return Finding("embedder", "ok", f"{model}, {loaded.dimensions} dimensions.")

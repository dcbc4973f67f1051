"""This process's embedder: loaded on first use, and tried again in the background while it cannot be had."""

import logging
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from django.conf import settings

from memories.providers.embedder.base import DEFAULT_MODEL, Embedder, EmbedderUnavailable
from memories.providers.embedder.local import LocalEmbedder, ensure_prepared
from memories.providers.embedder.manifest import is_prepared
from memories.providers.embedder.remote import RemoteEmbedder
from memories.providers.endpoint import Endpoint

logger = logging.getLogger(__name__)

OFF = "none"
REMOTE_RETRY_SECONDS = 2
LOCAL_RETRY_SECONDS = 30


@dataclass(frozen=True)
class EmbedderStatus:
    state: Literal["loading", "ready", "unavailable", "off"]
    model: str
    detail: str = ""  # why it is unavailable

    @property
    def settled(self) -> bool:
        """Whether it is loaded, or given up on for now."""
        return self.state != "loading"


class _Loader:
    def __init__(self, model: str, base_url: str, api_key: str, cache: Path) -> None:
        self.model, self.base_url, self.api_key, self.cache = model, base_url, api_key, cache
        self.embedder: Embedder | None = None
        self.status = EmbedderStatus("off" if model == OFF else "loading", model)
        self._loading = threading.Lock()
        self._retry_at = 0.0

    def get(self, wait: bool) -> Embedder | None:
        if self.embedder or self.status.state == "off":
            return self.embedder
        if wait or (self.status.state == "loading" and self._needs_no_download()):
            with self._loading:
                if not self.embedder and (wait or self.status.state == "loading"):
                    self._load()
        else:
            self.start()
        return self.embedder

    def start(self) -> None:
        due = self.status.state in ("loading", "unavailable") and time.monotonic() >= self._retry_at
        if due and self._loading.acquire(blocking=False):
            threading.Thread(target=self._load_and_release, name="embedder", daemon=True).start()

    def _needs_no_download(self) -> bool:
        return bool(self.base_url) or is_prepared(self.model, self.cache)

    def _load_and_release(self) -> None:
        try:
            self._load()
        finally:
            self._loading.release()

    def _load(self) -> None:
        try:
            self.embedder = self._build()
        except (EmbedderUnavailable, OSError) as error:
            self._give_up(error)
            return
        if self.status.state == "unavailable":
            logger.info("The embedder is back; recall uses meaning again.")
        self.status = EmbedderStatus("ready", self.model)

    def _build(self) -> Embedder:
        if not self.base_url:
            return LocalEmbedder(self.model, self.cache)
        extra_body = settings.MEMORYHUB_EMBEDDING_EXTRA_BODY
        endpoint = Endpoint(self.base_url, self.model, self.api_key, guarded=False, extra_body=extra_body)
        return RemoteEmbedder(endpoint, self._give_up)

    def _give_up(self, error: Exception) -> None:
        if self.status.state != "unavailable":
            logger.warning("The embedder %s is unavailable (%s); recall uses keywords only.", self.model, error)
        asked = error.retry_after if isinstance(error, EmbedderUnavailable) else None
        usual = REMOTE_RETRY_SECONDS if self.base_url else LOCAL_RETRY_SECONDS
        self._retry_at = time.monotonic() + (asked or usual)
        self.embedder, self.status = None, EmbedderStatus("unavailable", self.model, str(error))


_loaders: dict[tuple[str, str, str, Path], _Loader] = {}


def _loader() -> _Loader:
    choice = (
        settings.MEMORYHUB_EMBEDDING_MODEL or DEFAULT_MODEL,
        settings.MEMORYHUB_EMBEDDING_BASE_URL or "",
        settings.MEMORYHUB_EMBEDDING_API_KEY or "",
        settings.MEMORYHUB_CACHE,
    )
    return _loaders.get(choice) or _loaders.setdefault(choice, _Loader(*choice))


def get_embedder(*, wait: bool = False) -> Embedder | None:
    """The embedder, or None while it cannot be had. Only with `wait` does it block on a download or a retry."""
    return _loader().get(wait)


def loaded_embedder() -> Embedder | None:
    """The embedder if it is ready now. Asking never waits, and starts nothing."""
    return _loader().embedder


def start_loading() -> None:
    """Load the embedder in the background, so that the first request need not."""
    _loader().start()


def embedder_status() -> EmbedderStatus:
    """How the embedder stands. Asking starts a load, or a retry that is due, and never waits for it."""
    loader = _loader()
    loader.start()
    return loader.status


def fetch_model() -> None:
    """Download and prepare the local model, if one is in use, without loading it. Raises EmbedderUnavailable."""
    loader = _loader()
    if not loader.base_url and loader.model != OFF:
        ensure_prepared(loader.model, loader.cache)

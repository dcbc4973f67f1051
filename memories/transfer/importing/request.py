"""What the sender asked of an import, and the keyed hashes by which an import knows a row or a person again."""

import json
import zoneinfo
from dataclasses import asdict, dataclass
from typing import Any

from django.utils.crypto import salted_hmac

from memories.store import subjects
from memories.store.fields import check_fields, check_names
from memories.transfer.files.encodings import check_encoding
from memories.transfer.records import DateOrder, ReadOptions, UnreadableFile
from tenants.encryption import encrypt, unsealed
from tenants.errors import Invalid
from tenants.scope import current_tenant

DATE_ORDERS = ("dmy", "mdy")
ACCESS_SCOPES = ("private", "global")


@dataclass(frozen=True)
class ImportRequest:
    """The ids, the namespace and the access scope apply to the rows that do not give their own."""

    name: str
    user_id: str | None = None
    agent_id: str | None = None
    namespace: str | None = None
    team_id: str | None = None
    access_scope: str | None = None
    dry_run: bool = False
    extract: bool = True
    date_order: DateOrder | None = None
    time_zone: str | None = None
    encoding: str | None = None
    documents_only: bool = False
    document_name: str | None = None

    def check(self) -> None:
        named = ((subjects.user, self.user_id), (subjects.agent, self.agent_id), (subjects.team, self.team_id))
        for name, external_id in named:
            if external_id is not None:
                check_names(name(external_id))
        if self.team_id and self.access_scope:
            raise Invalid("access_scope: leave it out when you give a team_id.")
        check_fields({"namespace": self.namespace})
        if self.time_zone and self.time_zone not in zoneinfo.available_timezones():
            raise Invalid("time_zone: use an IANA name, such as Asia/Shanghai.")
        try:
            check_encoding(self.encoding or "utf-8")
        except UnreadableFile as error:
            raise Invalid(f"encoding: {error}") from None

    def read_options(self) -> ReadOptions:
        zone = zoneinfo.ZoneInfo(self.time_zone) if self.time_zone else current_tenant().zone
        return ReadOptions(zone, self.date_order, self.encoding, self.documents_only)

    def seal(self) -> str:
        return encrypt(json.dumps(asdict(self)))

    @classmethod
    def unseal(cls, sealed: str) -> "ImportRequest | None":
        opened = unsealed(sealed)
        return cls(**json.loads(opened)) if opened else None


def keyed(*values: Any) -> str:
    """A plain hash of a short text could be guessed, and this one outlives the text's redaction."""
    message = json.dumps([str(current_tenant().id), *values], sort_keys=True)
    return salted_hmac("memoryhub.import", message, algorithm="sha256").hexdigest()[:32]

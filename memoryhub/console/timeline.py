"""A person's memories as they stood on a past day."""

from datetime import datetime

from django.db.models import DateTimeField, F, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.expressions import Combinable
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce

from memories.models import Memory, Status, Version


def standing_at(memories: QuerySet[Memory], moment: datetime) -> QuerySet[Memory]:
    """Those that were true and in use then, each with that time's text as `content_then`.

    For a memory that was recorded later than it became true, its first version stands for the time before.
    """
    versions = Version.objects.filter(memory=OuterRef("id"))
    chosen = versions.filter(created_at__lte=moment).order_by("-number"), versions.order_by("number")

    def then(value: Combinable) -> Coalesce:
        # A time that is not set never comes. As a null it would be taken for a missing version.
        found = [each.values(value=Coalesce(value, Value("infinity"), output_field=TextField()))[:1] for each in chosen]
        return Coalesce(*(Subquery(each) for each in found))

    return (
        memories.exclude(valid_to__lte=moment)
        .alias(
            status_then=then(KT("snapshot__status")),
            ended=Cast(then(KT("snapshot__valid_to")), DateTimeField()),
            expired=Cast(then(KT("snapshot__expires_at")), DateTimeField()),
        )
        .filter(valid_from__lte=moment, status_then__in=[Status.ACTIVE, Status.SUPERSEDED])
        .filter(ended__gt=moment, expired__gt=moment)
        .annotate(content_then=then(F("content")))
    )

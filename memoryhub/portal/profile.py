"""The person's profile, and correcting it."""

from django.http import HttpRequest, HttpResponse

from memories.knowledge.profile import build_profile
from memories.knowledge.profile_fields import MAX_VALUE, MAX_VALUES, correct_fields, read_fields
from memoryhub import sealed
from memoryhub.portal.access import Visit, explain, show, visitor_page
from tenants.errors import Refusal

SHOWN = 10


@visitor_page
def profile_page(request: HttpRequest, visit: Visit) -> HttpResponse:
    slot = f"{visit.token}:profile"
    if request.method != "POST":
        fields, topics = read_fields(visit.caller, visit.person), build_profile(visit.caller, visit.person, limit=SHOWN)
        in_fields = {memory.id for field in fields for memory in field.memories}
        others = [memory for topic in topics for memory in topic.memories if memory.id not in in_fields]
        return show(request, visit, "profile", fields=fields, others=others, refused=sealed.take(slot))
    name, draft = request.POST.get("field", ""), request.POST.get("values", "")
    try:
        stamps = {name: request.POST.get("stamp", "")}
        masked = correct_fields(visit.caller, visit.person.id, {name: draft.splitlines()}, stamps=stamps)
    except Refusal as refusal:
        cause = "invalid_value" if refusal.code == "invalid" else refusal.code
        sealed.put(slot, {"field": name[:64], "draft": draft[: MAX_VALUES * MAX_VALUE], "problem": explain(cause)})
        return visit.go_to("profile")
    return visit.go_to("profile", done="masked" if masked else "corrected")

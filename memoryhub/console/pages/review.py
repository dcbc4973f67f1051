"""The review queue: one item at a time, settled with one key."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.models import Review
from memories.store.reviews import OUTCOMES, open_reviews, settle_review
from memoryhub.console.access import ACTION, ConsoleRequest, page, url_for
from memoryhub.console.looks import record_view
from memoryhub.console.pages.memory import passages
from memoryhub.paging import bounded_count, paginate
from tenants.models import Role

Kind, Outcome = Review.Kind, Review.Outcome
QUESTIONS = {
    Kind.CONTRADICTION: _("These two disagree. Which is right?"),
    Kind.QUARANTINE: _("This reads like an attempt to instruct the agent, so it is not being recalled."),
    Kind.REPORTED: _("This memory was reported as wrong."),
}
ANSWERS = {
    (Kind.CONTRADICTION, Outcome.KEEP): _("Keep the later one"),
    (Kind.CONTRADICTION, Outcome.KEEP_OTHER): _("Keep the earlier one"),
    (Kind.CONTRADICTION, Outcome.KEEP_BOTH): _("Both are true"),
    (Kind.QUARANTINE, Outcome.KEEP): _("Harmless: release it"),
    (Kind.QUARANTINE, Outcome.DELETE): _("Delete it"),
    (Kind.REPORTED, Outcome.KEEP): _("It is right: keep it"),
    (Kind.REPORTED, Outcome.DELETE): _("Delete it"),
}


@page(Role.AUDITOR)
def queue(request: ConsoleRequest) -> HttpResponse:
    reviews = open_reviews().select_related("memory__owner", "other__owner")
    found = paginate(request, reviews, "created_at", 1)
    if not found.rows and found.previous:
        return redirect(url_for(request, "review"))
    context = {"page": found, "count": bounded_count(reviews)}
    for review in found.rows:
        record_view(request, review.memory)
        context |= {
            "review": review,
            "question": QUESTIONS[Kind(review.kind)],
            "answers": [(each, ANSWERS[Kind(review.kind), Outcome(each)]) for each in OUTCOMES[review.kind]],
            "sides": [(memory, passages(memory, 1)) for memory in (review.memory, review.other) if memory],
        }
    return render(request, "console/review.html", context)


@page(Role.EDITOR, ACTION)
def settle(request: ConsoleRequest, review_id: UUID) -> HttpResponse:
    settle_review(request.caller, review_id, request.POST.get("outcome", ""))
    messages.success(request, _("Settled."))
    return redirect(url_for(request, "review", **request.GET.dict()))

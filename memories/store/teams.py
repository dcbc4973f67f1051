"""Team membership. Recall reads it on every call, so a removal holds from the moment it commits."""

from collections.abc import Iterable

from django.db.models import Count, Q, QuerySet

from audit.log import audited
from memories.models import Subject, TeamMember
from memories.store import subjects
from memories.store.access import Caller
from memories.store.fields import check_names
from tenants.errors import Invalid
from tenants.models import Scope

MAX_MEMBERS = 10_000


def set_members(caller: Caller, team_id: str, user_ids: Iterable[str]) -> Subject:
    """Make these users the team's only members. What a former member shared stays with the team."""
    return _change(caller, team_id, user_ids, None)


def add_members(caller: Caller, team_id: str, user_ids: Iterable[str]) -> Subject:
    return _change(caller, team_id, user_ids, ())


def remove_members(caller: Caller, team_id: str, user_ids: Iterable[str]) -> Subject:
    return _change(caller, team_id, (), user_ids)


def member_ids(team_id: str) -> list[str]:
    members = TeamMember.objects.filter(subjects.matching(subjects.team(team_id), "team__"), user__erased_at=None)
    return sorted(filter(None, members.values_list("user__external_id", flat=True)))


def all_teams() -> QuerySet[Subject]:
    """Each has a `member_count`."""
    teams = Subject.objects.filter(kind=Subject.Kind.TEAM, erased_at=None)
    return teams.annotate(member_count=Count("members", filter=Q(members__user__erased_at=None)))


def _change(caller: Caller, team_id: str, joining: Iterable[str], leaving: Iterable[str] | None) -> Subject:
    """With `leaving` as None, everyone who is not joining leaves."""
    caller.require(Scope.ADMIN)
    name, users = subjects.team(team_id), {subjects.user(user_id) for user_id in joining}
    check_names(name, *users)
    with audited(caller.actor) as log:
        claimed = subjects.claim_subjects([name, *users])
        team, wanted = claimed[name], {claimed[user].id for user in users}
        members = TeamMember.objects.filter(team=team)
        present = set(members.values_list("user_id", flat=True))
        gone = members.exclude(user__in=wanted) if leaving is None else members.filter(user__external_id__in=leaving)
        removed, added = list(gone.values_list("user_id", flat=True)), wanted - present
        if len(present) + len(added) - len(removed) > MAX_MEMBERS:
            raise Invalid(f"user_ids: a team may have up to {MAX_MEMBERS:,} members.")
        gone.delete()
        TeamMember.objects.bulk_create(TeamMember(team=team, user_id=user_id) for user_id in added)
        log.add("team.changed", team.id, added=len(added), removed=len(removed))
        for action, user_ids in (("team.joined", added), ("team.left", removed)):
            for user_id in user_ids:
                log.add(action, team.id, user_id)
    return team

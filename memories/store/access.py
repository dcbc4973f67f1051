"""Who may see and change what. These functions are the only way to load a memory on someone's behalf."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q

from audit.actor import WORKER, Actor
from memories.models import AccessScope, Memory, Subject, TeamMember
from memories.models.memory import MemoryQuerySet
from memories.store import subjects
from memories.store.subjects import Ref
from tenants.errors import Forbidden, Invalid, NotFound, Unauthenticated
from tenants.lookup import first_or_404
from tenants.models import ApiKey, Scope


@dataclass(frozen=True)
class Party:
    """Whom a call is for. `agent` is a label beside a user, and is the owner itself when there is no user."""

    owner: Ref
    agent: Ref | None = None


@dataclass(frozen=True)
class Caller:
    """An actor and its rights. `Caller(actor)` has them all; `bound` confines it to one user or agent."""

    actor: Actor
    scopes: frozenset[str] = frozenset(Scope.values)
    bound: Subject | None = None

    @classmethod
    def of_key(cls, key: ApiKey) -> "Caller":
        bound = subjects.find_subject(key.subject_id) if key.subject_id else None
        if key.subject_id and bound is None:
            raise Unauthenticated("The API key is not valid.")
        return cls(Actor("key", str(key.id)), frozenset(key.scopes), bound)

    @property
    def bound_user(self) -> Subject | None:
        return self.bound if self.bound and self.bound.kind == Subject.Kind.USER else None

    @property
    def bound_agent(self) -> Subject | None:
        return self.bound if self.bound and self.bound.kind == Subject.Kind.AGENT else None

    def require(self, scope: str) -> None:
        """The admin scope reaches the whole tenant, so a bound key can't use it."""
        if scope not in self.scopes:
            raise Forbidden(f"This needs a key with the {scope} scope.", "missing_scope")
        if scope == Scope.ADMIN and self.bound:
            raise Forbidden("This reaches the whole tenant, and the key is bound to one user or agent.", "bound_key")

    def user(self, user_id: str | None) -> Ref | None:
        """The user that a call names. A key bound to a user stands for that user, and can name no other."""
        return _named(self.bound_user, "user_id", None if user_id is None else subjects.user(user_id))

    def agent(self, agent_id: str | None) -> Ref | None:
        return _named(self.bound_agent, "agent_id", None if agent_id is None else subjects.agent(agent_id))

    def party(self, user_id: str | None, agent_id: str | None = None) -> Party:
        user, agent = self.user(user_id), self.agent(agent_id)
        owner = user or agent
        if owner is None:
            raise Invalid("user_id: give a user_id, or an agent_id for an agent's own memory.", "owner_required")
        return Party(owner, agent)

    def person(self, user_id: str | None) -> Ref:
        """For calls that reach all of a user's data, which a key bound to an agent may not."""
        if self.bound_agent:
            raise Forbidden("This reaches all of a user's data, and the key is bound to one agent.", "bound_key")
        user = self.user(user_id)
        if user is None:
            raise Invalid("user_id: this field is required.", "owner_required")
        return user

    def owned(self) -> Q:
        """The condition for rows with an `owner` and an `agent` that this caller may treat as its own."""
        alive = Q(owner__erased_at=None)
        if self.bound_user:
            return alive & Q(owner=self.bound_user)
        return alive & Q(agent=self.bound_agent) if self.bound_agent else alive


SYSTEM = Caller(WORKER)


def _named(bound: Subject | None, field: str, name: subjects.Name | None) -> Ref | None:
    if bound is None:
        return name
    if name is not None and name.external_id != bound.external_id:
        raise Forbidden(f"{field}: the key is bound to another {bound.kind}.", "bound_key")
    return bound.id


def owned_memories(caller: Caller) -> MemoryQuerySet:
    """The memories whose history the caller may read, and which it may change."""
    return Memory.objects.filter(caller.owned()).select_related("owner", "agent", "audience")


def readable_memories(caller: Caller) -> MemoryQuerySet:
    """The caller's own memories, and the current ones that are shared with it."""
    if caller.bound is None:
        return owned_memories(caller)
    teams = TeamMember.objects.filter(user=caller.bound).values("team")
    shared = Memory.objects.current().filter(Q(access_scope=AccessScope.GLOBAL) | Q(audience__in=teams))
    readable = Memory.objects.filter(caller.owned()) | shared.filter(owner__erased_at=None)
    return readable.select_related("owner", "agent", "audience")


def get_memory(caller: Caller, memory_id: UUID) -> Memory:
    return first_or_404(readable_memories(caller).filter(id=memory_id), "There is no such memory.")


def get_owned_memory(caller: Caller, memory_id: UUID) -> Memory:
    return first_or_404(owned_memories(caller).filter(id=memory_id), "There is no such memory.")


def lock_memories(caller: Caller, memory_ids: list[UUID]) -> list[Memory]:
    """Inside a transaction: lock the owners of those of these memories that the caller may change, and load them."""
    memories = owned_memories(caller).filter(id__in=memory_ids)
    locked = subjects.lock_subjects(memories.values_list("owner_id", flat=True))
    return list(memories.filter(owner__in=locked).select_for_update(of=["self"], no_key=True).order_by("id"))


def lock_memory(caller: Caller, memory_id: UUID) -> Memory:
    found = lock_memories(caller, [memory_id])
    if not found:
        raise NotFound("There is no such memory.")
    return found[0]


def check_sharing(caller: Caller, owner: Subject, audience: Subject) -> None:
    """Global memories need the admin scope. A user writes only to a team they are in; an agent needs admin."""
    if audience.id == owner.id:
        return
    if audience.kind == Subject.Kind.TEAM and owner.kind == Subject.Kind.USER:
        if not TeamMember.objects.filter(team=audience, user=owner).exists():
            raise Forbidden("team_id: the user is not a member of this team.", "not_a_member")
    elif Scope.ADMIN not in caller.scopes:
        raise Forbidden("access_scope: sharing this memory needs a key with the admin scope.", "missing_scope")

"""Every route has an access policy, shows an outsider nothing, lets them change nothing, and audits its writes."""

import re
import uuid

import pytest
from django.apps import apps
from django.urls import get_resolver

from audit.models import Event
from memoryhub.api.base import ANY_KEY, OPERATOR, ApiView
from tenants.jobs.worker import run_here
from tenants.models import Job, Scope, Tenant
from tenants.scope import public_scope, tenant_scope
from tests.fixtures.provider import repeating_model
from tests.guarantees.calls import CALLS, PERSONAL, SHARED, Things

pytestmark = pytest.mark.slow

OPEN = {"healthz", "readyz", "openapi.json", "docs", "metrics"}
"""These need no API key. `/metrics` has a token of its own."""
PAGES = ("console/", "portal/", "accounts/", "oauth/", ".well-known/oauth-")
"""These go by sign-in rather than by key, and their own tests walk them for each role."""
BOOKKEEPING = {"Head", "Recall", "ApiKey"}


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route, pattern.callback


def operations():
    """What each method of each API route declares, or None if it declares nothing."""
    found = {}
    for route, view in routes():
        if issubclass(getattr(view, "cls", object), ApiView):
            for method in view.initkwargs.get("http_method_names", view.cls.http_method_names):
                if hasattr(view.cls, method):
                    name = f"{method.upper()} {re.sub('<[^>]+>', '*', route)}"
                    found[name] = getattr(getattr(view.cls, method), "operation", None)
    return found


def send(client, name, request):
    """The proxy gets a model that repeats its prompt, for that call alone: the other calls' jobs must not ask it."""
    if "chat/completions" not in name:
        return client.request(**request)
    with repeating_model():
        return client.request(**request)


def method_of(name):
    return name.split()[0]


@pytest.fixture
def things(api, acme, server, settings):
    settings.MEMORYHUB_OUTBOUND_ALLOW = [server.removeprefix("http://")]
    return Things(api, acme, receiver=f"{server}/healthz")


def rows(tenant):
    models = [model for label in ("memories", "audit", "tenants") for model in apps.get_app_config(label).get_models()]
    with tenant_scope(tenant):
        return {
            (model.__name__, str(row))
            for model in models
            if model.__name__ not in BOOKKEEPING
            for row in (model.objects.filter(id=tenant.id) if model is Tenant else model.objects).values_list()
        }


def test_every_route_has_an_access_policy_and_is_walked():
    unguarded = [
        route
        for route, view in routes()
        if not (issubclass(getattr(view, "cls", object), ApiView) or route in {"", *OPEN} or route.startswith(PAGES))
    ]
    assert unguarded == []
    assert [name for name, declared in operations().items() if declared is None] == []
    assert operations().keys() == CALLS.keys()


def test_no_route_answers_without_a_key_or_without_its_scope(client_for, acme, operator):
    anyone, impostor = client_for(), client_for()
    impostor.headers["Authorization"] = "Bearer mh_" + "0" * 64
    lacking = {scope: client_for(acme, set(Scope.values) - {scope}) for scope in [*Scope.values, OPERATOR]}
    for name, declared in operations().items():
        path = "/" + name.split()[1].replace("*", str(uuid.uuid4()))
        assert [client.request(method_of(name), path).status_code for client in (anyone, impostor)] == [401, 401], name
        if "v1/keys" not in name and declared.scope != OPERATOR:
            assert operator.request(method_of(name), path).status_code == 403, name
        if declared.scope != ANY_KEY:
            assert lacking[declared.scope].request(method_of(name), path).status_code == 403, name


def test_another_user_and_another_tenant_see_nothing_and_change_nothing(things, client_for, acme, other_api):
    requests = {name: call.request(method_of(name), things) for name, call in CALLS.items()}
    outsiders = [(client_for(acme, user_id="bob"), [PERSONAL, "alice"]), (other_api, [PERSONAL, SHARED])]
    before = rows(acme)
    for outsider, secrets in outsiders:
        for name, request in requests.items():
            response = send(outsider, name, request)
            assert response.status_code < 500, name
            assert not [secret for secret in secrets if secret in response.text.lower()], name
            assert not response.content.startswith(b"PK"), name
        assert {model for model, _ in before - rows(acme)} == set()


def test_the_same_calls_succeed_for_the_owner_and_each_write_is_audited(things, api, operator, in_acme):
    declared = operations()
    for name, call in CALLS.items():
        request = call.request(method_of(name), things)
        if declared[name].scope == OPERATOR:
            with public_scope():
                events = Event.objects.count()
                assert operator.request(**request).is_success, name
                assert method_of(name) == "GET" or Event.objects.count() > events, name
            continue
        events = Event.objects.count()
        response = send(api, name, request)
        assert response.is_success, (name, response.text)
        if method_of(name) != "GET" and not declared[name].safe and Event.objects.count() == events:
            # Then the call only started a job, and that job's change is what is audited.
            run_here(Job.objects.get(id=response.json()["job_id"]))
            assert Event.objects.count() > events, name
    assert api.ok("GET", "/v1/audit/verify")["valid"]

"""Every page and action, as each role, as another tenant's owner and as no one."""

from django.test import Client

from audit.actor import COMMAND
from tenants.provision import suspend_tenant
from tenants.staff import create_staff, remove_member
from tests.fixtures.console import Staff, text_of

ROLES = ["auditor", "editor", "owner"]
LOWEST_ROLE = {
    "auditor": """
        overview search reveal memories memories_export memory people person person_sessions session playground review
        audit audit_verify audit_export privacy privacy_exports receipt jobs job
        imports import upkeep teams team person_profile person_entities person_entity skills skill know_how
        hidden documents document
    """,
    "editor": """
        playground_chat
        memory_add person_add memories_bulk memory_edit memory_revert memory_delete memory_restore memory_redact
        person_redact review_settle import_new import_failures import_cancel upkeep_run upkeep_undo entity_merge
        entity_split skills_import skill_delete environment_edit passage_release profile_correct
    """,
    "owner": """
        memory_erase person_restrict person_export person_portal_link person_erase export_download job_retry
        settings personal_data personal_data_apply retention chat_model limits
        members member_role member_remove invitation_withdraw keys key_create key_revoke key_rotate sign_in secret
        erasure_withdraw passage_cut document_erase assistants
        shaping category_edit profile_field_edit instructions_edit
        tenant_export upkeep_policy team_new team_add team_remove webhooks webhook webhook_create webhook_edit
        webhook_rotate webhook_delete webhook_test webhook_resend
    """,
}
NEEDS = {name: role for role, names in LOWEST_ROLE.items() for name in names.split()}


def calls(furnished, slug="acme"):
    """Pages first, because an action may remove what a page shows."""
    routes = list(furnished.routes(slug))
    return [(name, method, url) for method in ("GET", "POST") for name, url, view in routes if method in view.methods]


def test_each_role_reaches_what_it_should_and_no_more(furnished, acme):
    assert {name for name, _, _ in furnished.routes()} == set(NEEDS)
    members = {role: Staff(acme, role) for role in ROLES}
    for name, method, url in calls(furnished):
        for role, member in members.items():
            status = (member.get(url, follow=True) if method == "GET" else member.generic(method, url)).status_code
            if ROLES.index(role) < ROLES.index(NEEDS[name]):
                assert status == 403, (role, method, name)
            else:
                assert status in ((200,) if method == "GET" else (200, 302, 404)), (role, method, name)


def test_outsiders_reach_nothing(furnished, globex):
    outsider, nobody = Staff(globex, "owner", operator=True), Client()
    for name, method, url in calls(furnished):
        assert outsider.generic(method, url).status_code == 404, name
        assert nobody.generic(method, url).url.startswith("/accounts/login/"), name


def test_one_tenants_ids_mean_nothing_in_another(furnished, globex):
    outsider = Staff(globex, "owner")
    for name, method, url in calls(furnished, "globex"):
        reply = outsider.generic(method, url)
        if any(str(each) in url for each in furnished.ids.values()):
            assert reply.status_code == 404, (method, name)
        assert b"data-planted" not in reply.getvalue(), name


def test_markup_stays_text_on_every_page(furnished, owner):
    markup = furnished.markup
    query = {"q": markup, "user_id": markup, "query": f"tea {markup}", "memory_type": markup, "action": markup}
    replies = [
        owner.get(url, parameters, follow=True)
        for _, method, url in calls(furnished)
        for parameters in ({}, query, query | {"mode": "context"})
        if method == "GET"
    ]
    replies.append(owner.send(f"memories/{furnished.ids['memory_id']}/redact/", text=markup))
    replies.append(owner.send("memories/bulk/", action="retag"))
    for reply in replies:
        assert reply.status_code == 200, reply.request["PATH_INFO"]
        assert b"<img data-planted" not in reply.getvalue(), reply.request["PATH_INFO"]
        assert "default-src 'self'" in reply["Content-Security-Policy"]
        assert "no-store" in reply["Cache-Control"]


def test_odd_parameters_never_break_a_page(furnished, owner):
    names = "q user_id person cursor sort status as_of since created_before object actor from query top_k period kind"
    for name, method, url in calls(furnished):
        for value in ("\0", "0001-01-01", "9" * 30) if method == "GET" else ():
            reply = owner.get(url, dict.fromkeys(names.split(), value), follow=True)
            assert reply.status_code == 200, (name, value)


def test_an_action_needs_the_forms_token(owner, api):
    memory = api.remember("Takes oat milk")
    browser = Client(enforce_csrf_checks=True)
    browser.cookies = owner.cookies
    assert "expired" in text_of(browser.post(owner.address(f"memories/{memory['memory_id']}/delete/")), 403)
    assert api.listed() == ["Takes oat milk"]


def test_access_ends_with_membership_or_suspension(acme, owner, editor):
    assert editor.read()
    remove_member(COMMAND, acme, editor.user)
    assert editor.get(editor.root).status_code == 404
    suspend_tenant(COMMAND, acme)
    assert "suspended" in text_of(owner.get(owner.root), 403)


def test_one_sign_in_has_two_tenants_open_with_a_role_in_each(owner, globex, api, other_api):
    create_staff(COMMAND, globex, owner.user.email, "auditor")
    api.remember("Acme's fact")
    other_api.remember("Globex's fact")
    for _ in range(2):
        here, there = owner.read("memories/"), owner.read("/console/globex/memories/")
        assert "Acme's fact" in here and "Globex's fact" not in here
        assert "Globex's fact" in there and "Acme's fact" not in there
    assert owner.get("/console/globex/settings/").status_code == 403
    assert "Your tenants" in owner.read("/console/")

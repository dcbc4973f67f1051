"""The console's pages for imports and webhooks."""

import re

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tenants.models import Membership
from tests.fixtures.api import run_jobs
from tests.fixtures.documents import pdf, sent
from tests.fixtures.transfer import finished

TABLE = "用户,内容,日期\n007,喜欢绿茶,2024-03-01\n007,搬到了上海,03/04/2024\n".encode("gbk")


@pytest.fixture
def member(acme):
    def sign_in(role, tenant=acme):
        user = User.objects.create(username=f"{role}@{tenant.slug}.example")
        Membership.objects.create(tenant=tenant, user=user, role=role)
        client = Client()
        client.force_login(user)
        return client

    return sign_in


def send(client, content, name="<b>crm.csv", **fields):
    return client.post("/console/acme/imports/new/", {"file": SimpleUploadedFile(name, content), **fields})


def test_a_new_version_of_a_pdf_is_shown_in_the_order_of_its_pages(api, member):
    later = [f"Rule {number} stays." for number in range(2, 28)]
    for first in ("Rule 1 is old.", "Rule 1 is new."):
        sent(api, pdf(first, *later), "rules.pdf", user_id="alice")
    [document] = api.ok("GET", "/v1/documents")["items"]
    auditor, address = member("auditor"), f"/console/acme/documents/{document['document_id']}/"
    top = auditor.get(address).context["page"]
    rest = auditor.get(address, {"cursor": top.next}).context["page"]
    assert [passage.content for passage in top.rows + rest.rows] == ["Rule 1 is new.", *later]


def test_an_editor_uploads_and_reads_the_report(api, member, globex):
    editor = member("editor")
    report = send(editor, TABLE).url
    run_jobs()
    page = editor.get(report).text
    assert "03/04/2024 is ambiguous" in page and "&lt;b&gt;crm.csv" in page
    assert "line 3" in b"".join(editor.get(f"{report}failures.csv")).decode()
    send(editor, TABLE, date_order="dmy")
    run_jobs()
    assert sorted(api.listed(user_id="007")) == ["喜欢绿茶", "搬到了上海"]
    assert "No header was found" in send(editor, b"a,b\n1,2").text
    assert send(member("auditor"), TABLE).status_code == 403
    assert member("owner", globex).get(report.replace("acme", "globex")).status_code == 404

    api.ok("POST", "/v1/erasures", {"user_id": "007"})
    assert "crm.csv" not in editor.get("/console/acme/imports/").text


def test_only_an_owner_restores_a_tenant(api, other_api, member):
    other_api.remember("Likes tea")
    archive = other_api.get(finished(other_api, other_api.ok("POST", "/v1/exports", {}))["download_url"]).content
    assert send(member("editor"), archive, "globex.zip").status_code == 403
    assert send(member("owner"), archive, "globex.zip").status_code == 302
    run_jobs()
    assert api.listed() == ["Likes tea"]


def test_an_owner_adds_a_webhook_and_resends_from_its_log(api, member, receiver):
    owner = member("owner")
    form = {"url": receiver.url, "events": "memory.*"}
    made = owner.post("/console/acme/settings/webhooks/new/", form, follow=True).text
    assert "whsec_" in made
    log = re.search(r"/console/acme/settings/webhooks/[0-9a-f-]{36}/", made)[0]
    api.remember("Likes tea")
    run_jobs()
    page = owner.get(log).text
    assert "HTTP 204" in page and "whsec_" not in page
    resend = re.search(r'action="([^"]+/resend/)"', page)[1]
    assert member("editor").post(resend).status_code == 403
    owner.post(resend)
    run_jobs()
    assert [event["type"] for event in receiver.events] == ["memory.created"] * 2
    owner.post(f"{log}edit/", {"url": receiver.url, "events": "*"})
    assert "Turned off" in owner.get("/console/acme/settings/webhooks/").text
    owner.post(f"{log}delete/")
    assert api.ok("GET", "/v1/webhooks")["items"] == []

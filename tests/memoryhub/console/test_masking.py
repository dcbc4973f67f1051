import re
import time

from django.contrib.sessions.models import Session
from hypothesis import given
from hypothesis import strategies as st

from memoryhub.console.masking import REVEAL_SECONDS, stretches
from tests.fixtures.conversations import Talk

PHONE, EMAIL = "13800138000", "maya.okafor@example.com"


def test_no_page_shows_personal_data_unasked(furnished, owner, api):
    talk = Talk(api, EMAIL)
    talk.say(f"你好。我的手机号是{PHONE}，有急事打给我。")
    talk.compact()
    memory = api.remember(f"手机号是{PHONE}", EMAIL, entities=[EMAIL], metadata={"phone": PHONE}, summary=EMAIL)
    change = {"content": f"新手机号是{PHONE}。", "reason": EMAIL, "entities": [EMAIL], "summary": EMAIL}
    api.ok("PATCH", f"/v1/memories/{memory['memory_id']}", change)
    person = owner.person(EMAIL).split("/")[1]
    session = re.search(r"sessions/([\w-]{36})", owner.get(owner.address(f"people/{person}/sessions/")).text)[1]
    entity = api.ok("GET", "/v1/entities", params={"user_id": EMAIL})["items"][0]["entity_id"]
    furnished.ids |= {
        "entity_id": entity,
        "memory_id": memory["memory_id"],
        "subject_id": person,
        "session_id": session,
    }
    asked = {"person": person, "query": "手机号", "q": "手机号"}
    for name, url, view in furnished.routes():
        for query in ({}, asked, asked | {"mode": "context"}) if "GET" in view.methods else ():
            page = owner.get(url, query, follow=True)
            body = page.getvalue().decode()
            assert page.status_code == 200 and PHONE not in body and EMAIL not in body, name
    assert PHONE not in owner.submit(f"people/{person}/redact/", text="手机号")


def test_a_reveal_is_audited_covers_one_memory_and_runs_out(editor, api, monkeypatch):
    first, second = (api.remember(f"{text} {PHONE}")["memory_id"] for text in ("Mobile", "Call"))
    assert "Reveal it to edit it" in editor.read(f"memories/{first}/edit/")
    assert PHONE in editor.submit("reveal/", address=editor.address(f"memories/{first}/"))
    assert [event.object_id for event in editor.events("memory.revealed")] == [first]
    assert PHONE in editor.read(f"memories/{first}/edit/")
    assert PHONE not in editor.read(f"memories/{second}/") + editor.read("memories/")
    later = time.time() + REVEAL_SECONDS + 1
    monkeypatch.setattr("memoryhub.console.masking.time", type("Clock", (), {"time": lambda: later}))
    assert PHONE not in editor.read(f"memories/{first}/")


def test_a_reveal_can_be_ended_and_leaves_no_search_in_the_session(auditor, api):
    api.remember(f"Zebra keeper, on {PHONE}")
    address = auditor.address("memories/?q=zebra")
    assert PHONE in auditor.submit("reveal/", address=address)
    assert len(auditor.events("page.revealed")) == 1
    assert "zebra" not in str(Session.objects.get().get_decoded())
    assert PHONE not in auditor.submit("reveal/", address=address, hide="")


def test_a_reveal_leads_only_to_the_tenants_own_pages(auditor):
    for address in ("//example.org/", "/console/globex/memories/", "/console/acme/nothing/", ""):
        assert auditor.send("reveal/", address=address).status_code == 404


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=3))
def test_highlighting_neither_loses_text_nor_unmasks_it(marks):
    text = f"打给我：{PHONE}，谢谢"
    assert "".join(each.text for each in stretches(text, revealed=True, marks=marks)) == text
    assert "".join(each.text for each in stretches(text, marks=marks)) == "打给我：••••00，谢谢"

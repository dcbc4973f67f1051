from tests.fixtures.traces import tables_with

CARD = "4111111111111111"


def test_cards_ids_and_secrets_are_masked_by_default_and_the_caller_is_told(api):
    content = f"卡号{CARD}，身份证11010519491231002X，邮箱li@example.cn，订单号202403011234"
    memory = api.remember(content, metadata={"login": {"password": "open sesame"}, "pan": int(CARD), "n": 7})
    assert memory["content"] == "卡号[CARD]，身份证[CN_ID]，邮箱li@example.cn，订单号202403011234"
    assert memory["metadata"] == {"login": {"password": "[SECRET]"}, "pan": "[CARD]", "n": 7}
    assert memory["masked"] == ["card", "cn_id", "secret"]
    assert not tables_with(CARD)


def test_the_model_sees_only_what_the_policy_lets_through(talk, chat_model):
    chat_model.reply({"memories": []}, always=True)
    talk.say(f"My card is {CARD} and I live in Leeds.")
    assert "My card is [CARD]" in chat_model.requests[0].prompt
    assert not any(CARD in request.prompt for request in chat_model.requests)


def test_each_tenant_chooses_for_each_kind(api, other_api):
    api.ok("PATCH", "/v1/settings", {"personal_data": {"email": "reject", "phone": "mask", "card": "allow"}})
    refused = api.post("/v1/memories", json={"user_id": "alice", "content": "Mail me at a@example.com"})
    assert (refused.status_code, refused.json()["code"]) == (422, "personal_data_rejected")
    assert "a@example.com" not in refused.text and api.listed(user_id="alice") == []
    assert api.remember(f"手机13812345678，卡{CARD}")["content"] == f"手机[PHONE]，卡{CARD}"
    assert other_api.remember("Mail me at a@example.com")["masked"] == []


def test_a_policy_can_be_applied_to_what_is_stored(api, talk):
    memory = api.remember("Mail me at old@example.com", metadata={"cc": "old@example.com"})
    api.ok("PATCH", f"/v1/memories/{memory['memory_id']}", {"content": "Mail me at new@example.com"})
    talk.say("Did old@example.com bounce?")
    api.ok("PATCH", "/v1/settings", {"personal_data": {"email": "mask"}})
    job = api.finish(api.ok("POST", "/v1/redactions/policy", {}))
    assert job["result"]["counts"]["messages"] == 1
    assert "Mail me at [EMAIL]" in api.listed(user_id="alice")
    assert not tables_with("@example.com")
    assert api.ok("GET", "/v1/audit/verify")["valid"]

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.text.personal_data import find_personal_data, mask

# Made up, and assembled here so that no scanner takes this file for a leak.
KEY = "sk-" + "proj-Ab3dEf6hIj9kLm2nOp5qRs8t"
PEM = "-----BEGIN " + "PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to o'neil+x@mail.example.co.uk.", "Write to [EMAIL]."),
        ("邮箱是li.wei@example.cn谢谢", "邮箱是[EMAIL]谢谢"),
        ("我的手机13812345678，座机010-62345678。", "我的手机[PHONE]，座机[PHONE]。"),
        ("打+86 138 1234 5678或１３９１２３４５６７８", "打[PHONE]或[PHONE]"),
        ("13812345678 13912345678", "[PHONE] [PHONE]"),
        ("I'm on +44 20 7946 0958 or (415) 555-0132.", "I'm on [PHONE] or [PHONE]."),
        ("Pay for the order with 4111 1111 1111 1111 12/29", "Pay for the order with [CARD] 12/29"),
        ("4111-1111-1111-1111, 3782 822463 10005", "[CARD], [CARD]"),
        ("4111 1111 1111 1111 5555 5555 5555 4444", "[CARD] [CARD]"),
        ("卡号4111111111111111到期", "卡号[CARD]到期"),
        ("用４１１１１１１１１１１１１１１１付款", "用[CARD]付款"),
        ("Send it to DE89 3704 0044 0532 0130 00 by Friday", "Send it to [IBAN] by Friday"),
        ("账户gb82west12345698765432里", "账户[IBAN]里"),
        ("身份证11010519491231002X已过期", "身份证[CN_ID]已过期"),
        ("证件编号：110105 19491231 002x", "证件编号：[CN_ID]"),
        ("It is 536-22-8145; my SSN is 536228145", "It is [SSN]; my SSN is [SSN]"),
        ("来自203.0.113.9和2001:db8::8a2e:370:7334的请求", "来自[IP]和[IP]的请求"),
        (f"密钥{KEY}别外传", "密钥[SECRET]别外传"),
        (f"Here:\n{PEM}\nThanks", "Here:\n[SECRET]\nThanks"),
        ("My password is hunter2.", "My password is [SECRET]."),
        (
            "The password for the guest wifi is swordfish, I think",
            "The password for the guest wifi is [SECRET], I think",
        ),
        ("我的密码是Tr0ub4dor&3，别忘了", "我的密码是[SECRET]，别忘了"),
        ("my password is correcthorse and my name is Bo", "my password is [SECRET] and my name is Bo"),
        ("My PIN is 4821.", "My PIN is [SECRET]."),
        ("the pin for my visa card is 4821, cvv 123", "the pin for my visa card is [SECRET], cvv [SECRET]"),
        ("I changed my pin to 4-8-2-1", "I changed my pin to [SECRET]"),
        ("583 920 is your verification code", "[SECRET] is your verification code"),
        (
            "验证码是583920，PIN码：4821，662817是我的支付密码",
            "验证码是[SECRET]，PIN码：[SECRET]，[SECRET]是我的支付密码",
        ),
        ('{"pin": "4821", "otp": "583920"}', '{"pin": "[SECRET]", "otp": "[SECRET]"}'),
        ("密码123456", "密码[SECRET]"),
        ('{"password": "correct horse", "n": 1}', '{"password": "[SECRET]", "n": 1}'),
        ("DB_PASSWORD=opensesame API_KEY=9f8e7d6c5b4a39281706", "DB_PASSWORD=[SECRET] API_KEY=[SECRET]"),
        ("postgres://app:s3cr3t@db.example.com/x", "postgres://app:[SECRET]@db.example.com/x"),
        ("Authorization: Bearer a1b2c3d4e5f6g7h8", "Authorization: Bearer [SECRET]"),
    ],
)
def test_masks(text, masked):
    assert mask(text) == masked
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Order 4111111111111111 shipped; order no. 536-22-8145; invoice #415-555-0132",
        "订单号：4111111111111111，快递单号13812345678，订单号202403011234567890",
        "Card 4111 1111 1111 1112 fails the checksum, as does 110105194912310021",
        "Call on 2024-03-01 at 10:30, or 01.03.2024, or 2024年3月1日. From 1999-2004.",
        "It costs $1,299.00, ¥13812345678, 1 000 000 or 13812345678元",
        "version 1.2.3.4, v10.0.0.1, 999.1.1.1, 3.14159265358979, a[1::2], std::map, 12:30:45",
        "1709251200000 550e8400-e29b-41d4-a716-446655440000 ORD-4111111111111111 ISBN 978-0-306-40615-7",
        "I forgot my password. The password is too short. My password was stolen. Reset the password to continue.",
        "I use 1Password 2024edition. The password is long and hard to type. Dial 987-65-4321x",
        "Pin 13 is high. Pin the version to 2024. My address has PIN code 560001.",
        "I forgot my PIN 3 times. 验证码60秒失效",
        "密码是什么？密码忘了。The secret is patience. The token is valid. max_tokens=4096",
        "The shed code is ZEBRA-5521, my locker is 114, 打印机型号是XK-220, logo@2x.png, sk-learn-is-a-library-name",
    ],
)
def test_leaves_alone(text):
    assert find_personal_data(text) == []


@pytest.mark.parametrize(
    ("label", "value", "kinds"),
    [
        ("db_password", "two words", ["secret"]),
        ("apiKey", "abc", ["secret"]),
        ("ssn", "536228145", ["ssn"]),
        ("mobile_phone", "79460958", ["phone"]),
        ("order_id", "4111111111111111", []),
        ("password_hint", "the dog", []),
        ("token", "hello", []),
    ],
)
def test_a_label_says_what_a_value_is(label, value, kinds):
    assert [finding.kind for finding in find_personal_data(value, label=label)] == kinds


def test_an_allowed_kind_does_not_hide_another():
    assert [finding.kind for finding in find_personal_data("4111111111111111@example.com", ["card"])] == ["card"]


PIECES = ["4111 1111 1111 1111", "a@b.cn", "13812345678", "password: ", "密码", "+", " ", ".", "-", "7", "x", "：", KEY]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join))
def test_findings_are_in_order_and_inside_the_text(text):
    position = 0
    for finding in find_personal_data(text):
        assert position <= finding.start < finding.end <= len(text)
        position = finding.end


def test_an_encrypted_key_is_masked_with_its_headers():
    encrypted = PEM.replace("\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n", 1)
    text = f"Use {encrypted} there"
    assert mask(text, find_personal_data(text)) == "Use [SECRET] there"

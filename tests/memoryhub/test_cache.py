from django.db import connection

from tests.fixtures.api import Api


def test_failed_sign_ins_are_counted_in_the_database_without_their_address(db, server):
    with Api(server) as browser:
        token = browser.get("/accounts/login/").cookies["csrftoken"]
        browser.post("/accounts/login/", data={"login": "a@example.com", "password": "x", "csrfmiddlewaretoken": token})

    with connection.cursor() as cursor:
        cursor.execute("SELECT cache_key FROM memoryhub_cache")
        keys = [key for (key,) in cursor.fetchall()]
    assert keys
    assert not any("127.0.0.1" in key for key in keys)

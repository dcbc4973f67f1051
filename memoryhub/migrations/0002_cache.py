"""The table behind Django's cache, through which all nodes count failed sign-ins together."""

from django.db import migrations

CREATE = """
    CREATE TABLE memoryhub_cache (cache_key text PRIMARY KEY, value text NOT NULL, expires timestamptz NOT NULL);
    CREATE INDEX memoryhub_cache_expires ON memoryhub_cache (expires);
"""


class Migration(migrations.Migration):
    dependencies = [("memoryhub", "0001_pgvector")]
    operations = [migrations.RunSQL(CREATE, "DROP TABLE memoryhub_cache")]

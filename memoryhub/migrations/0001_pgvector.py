"""Install pgvector once, in the public schema, where every tenant's search path finds it."""

from django.db import migrations


class Migration(migrations.Migration):
    operations = [migrations.RunSQL("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")]

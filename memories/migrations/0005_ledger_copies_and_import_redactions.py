from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0004_index_blocks"),
    ]

    operations = [
        migrations.AddField(
            model_name="import",
            name="redactions",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="removal",
            name="entry",
            field=models.JSONField(null=True),
        ),
    ]

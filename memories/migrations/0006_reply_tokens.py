from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memories", "0005_ledger_copies_and_import_redactions")]

    operations = [
        migrations.AddField(
            model_name="chatusage", name="reply_tokens", field=models.PositiveBigIntegerField(default=0)
        ),
    ]

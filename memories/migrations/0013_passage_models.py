"""Sources, decisions and hidden passages take their offsets from one abstract model. No column changes."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memories", "0012_outdate_mixed_summaries")]

    operations = [
        migrations.AlterField(model, field, models.PositiveIntegerField(default=0))
        for model in ("decision", "hiddenpassage")
        for field in ("start", "end")
    ]

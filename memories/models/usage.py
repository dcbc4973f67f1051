"""What the tenant has spent on its chat model."""

from django.db import models

from audit.inventory import Inventory


class ChatUsage(models.Model):
    day = models.DateField(primary_key=True)
    calls = models.PositiveIntegerField(default=0)
    tokens = models.PositiveBigIntegerField(default=0)
    reply_tokens = models.PositiveBigIntegerField(default=0)
    """Those of `tokens` that the model wrote, which cost more than those that it read."""

    inventory = Inventory("chat_usage", plain=("day", "calls", "tokens", "reply_tokens"))

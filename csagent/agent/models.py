from django.db import models


class TokenUse(models.Model):
    """Counted only while a daily budget is set."""

    day = models.DateField(primary_key=True)
    tokens = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.day)

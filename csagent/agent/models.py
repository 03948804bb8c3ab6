from django.db import models


class TokenUse(models.Model):
    """Counted only while a daily budget is set."""

    day = models.DateField(primary_key=True)
    tokens = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.day)


class Preamble(models.Model):
    """A system message with its tool declarations, stored once however many calls were sent it."""

    digest = models.CharField(max_length=32, primary_key=True)
    system = models.TextField()
    tools = models.JSONField()

    def __str__(self) -> str:
        return self.digest

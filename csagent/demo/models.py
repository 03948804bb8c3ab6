from django.db import models


class Anchor(models.Model):
    """The day that the showcase's dates were last worked out from. There is one row at most."""

    day = models.DateField()

    def __str__(self) -> str:
        return str(self.day)

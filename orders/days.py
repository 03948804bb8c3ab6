from datetime import date, datetime, time

from django.utils import timezone


def start_of(day: date) -> datetime:
    """In the shop's time zone."""
    return timezone.make_aware(datetime.combine(day, time.min))

from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser


class Command(BaseCommand):
    help = "Not used: see `demo` and `serve`."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("addrport", nargs="?")
        parser.add_argument("--noreload", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        raise CommandError(
            "runserver has no sockets and no worker. Run `python manage.py demo`, "
            "or `python manage.py serve` for your own data."
        )

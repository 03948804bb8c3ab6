from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from csagent.management import server


class Command(BaseCommand):
    help = "Run the web process. Without REDIS_URL it is also the worker."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        if server.needs_migrating():
            raise CommandError("The database is not up to date. Run `csagent migrate` first.")
        listener = server.listen(host, port)
        self.stdout.write(f"Serving on http://{host}:{listener.getsockname()[1]}/")
        self.stdout.flush()
        server.run(listener)

"""`csagent X` and `python manage.py X`."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "csagent.settings")
    if sys.argv[1:2] == ["demo"]:
        # Settings are read before any command runs.
        os.environ["CSAGENT_DEMO"] = "1"
    # A shop's tool modules sit in the directory that it runs from, as they do for `celery`.
    sys.path.append(os.getcwd())
    execute_from_command_line(sys.argv)

"""Reading the environment and `.env`. A value that can't be used stops the process with its fix."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import environ

T = TypeVar("T")

environ.Env.read_env(Path.cwd() / ".env", encoding="utf-8-sig")


def text(name: str, default: str = "") -> str:
    """An empty value is the default."""
    return os.environ.get(name, "").strip() or default


def listed(name: str) -> list[str]:
    return [part.strip() for part in text(name).split(",") if part.strip()]


def parsed(name: str, parse: Callable[[str], T], example: str, default: str = "") -> T:
    try:
        return parse(text(name, default or example))
    except (ValueError, LookupError, OSError):
        sys.exit(f"{name} can't be used. It should look like this: {example}")


def flag(name: str) -> bool:
    return text(name).lower() in environ.Env.BOOLEAN_TRUE_STRINGS


def url(name: str, example: str, *schemes: str) -> str:
    if text(name) and text(name).partition("://")[0] not in schemes:
        sys.exit(f"{name} can't be used. It should look like this: {example}")
    return text(name)


def json_value(name: str) -> Any:
    return parsed(name, json.loads, '{"temperature": 0}', "{}")

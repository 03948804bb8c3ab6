"""Secrets that are made on first use and kept in the data directory."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def stored_secret(path: Path, size: int = 48) -> str:
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_urlsafe(size))
            draft.flush()
            # Processes that start together must agree: the first link wins, and is already whole.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()

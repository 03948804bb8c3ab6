"""The interpreter's settings for a process that holds many objects."""

import gc


def tune() -> None:
    """A full collection stops every turn, and slows an import. Make it cheaper, and rare."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 100)

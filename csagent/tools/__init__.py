"""The shop's tools. Importing a module registers its tools, in the order that the model sees."""

from csagent.tools import briefing, lookup, tracking, writes

__all__ = ["briefing", "lookup", "tracking", "writes"]

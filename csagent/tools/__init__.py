"""The shop's tools. Importing a module registers its tools."""

from csagent.tools import articles, briefing, handoff, lookup, tracking, writes

__all__ = ["articles", "briefing", "handoff", "lookup", "tracking", "writes"]

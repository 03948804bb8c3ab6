"""The function-calling loop. These names are what a shop's own tools use."""

from csagent.agent.registry import Context, ToolError, tool

__all__ = ["Context", "ToolError", "tool"]

"""Gates that assess a tool call before it runs."""

from tripdemo.gate.as_asked import AsAsked
from tripdemo.gate.gate import Gate, ToolPolicy
from tripdemo.gate.policy import Finding, Review, denied
from tripdemo.settings import GateSettings

__all__ = ["AsAsked", "Finding", "Gate", "GateSettings", "Review", "ToolPolicy", "denied"]

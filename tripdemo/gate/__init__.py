"""A gate that assesses a tool call before it runs."""

from tripdemo.gate.gate import Gate, ToolPolicy
from tripdemo.gate.policy import Finding, Review, denied
from tripdemo.settings import GateSettings

__all__ = ["Finding", "Gate", "GateSettings", "Review", "ToolPolicy", "denied"]

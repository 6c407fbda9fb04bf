"""A gate that assesses a tool call before it runs."""

import importlib
from typing import TYPE_CHECKING, Any

from tripdemo.gate.gate import Gate, ToolPolicy
from tripdemo.gate.policy import Finding, GateSettings, Review, denied

__all__ = ["Finding", "Gate", "GateSettings", "Review", "ToolPolicy", "denied", "desk_gate"]

# `desk_gate` was released under this name. It belongs to the desk, which is loaded only if it is asked for.
if TYPE_CHECKING:
    from tripdemo.workflows.desk.policies import desk_gate
else:

    def __getattr__(name: str) -> Any:
        if name != "desk_gate":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module("tripdemo.workflows.desk.policies").desk_gate

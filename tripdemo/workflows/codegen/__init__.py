"""Python written by a model and reviewed by one: the evaluator-optimizer at work. The code is never run."""

from tripdemo.workflows.codegen.request import CodeOptions, CodeRequest, GeneratedCode
from tripdemo.workflows.codegen.workflow import build

__all__ = ["CodeOptions", "CodeRequest", "GeneratedCode", "build"]

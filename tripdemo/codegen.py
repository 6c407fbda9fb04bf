"""The public names of the codegen workflow, which lives in `tripdemo.workflows.codegen`."""

from tripdemo.workflows.codegen.request import CodeOptions, CodeRequest, GeneratedCode
from tripdemo.workflows.codegen.workflow import build

__all__ = ["CodeOptions", "CodeRequest", "GeneratedCode", "build"]

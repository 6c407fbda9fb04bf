"""The public names of the codegen workflow, which lives in `tripdemo.workflows.codegen`."""

from tripdemo.workflows.codegen import CodeOptions, CodeRequest, GeneratedCode, build

__all__ = ["CodeOptions", "CodeRequest", "GeneratedCode", "build"]

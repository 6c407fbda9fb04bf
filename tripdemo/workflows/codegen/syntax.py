"""Whether a text is Python. It is compiled and thrown away, never run."""

import subprocess
import sys

MAX_CODE = 100_000
_PATIENCE = 20  # seconds

# Deep nesting can overflow the compiler's stack and take the interpreter with it, so that one is not ours.
# Compiling finds what parsing alone lets by, such as a `return` outside any function.
_CHECK = """
import _ast, sys
source = sys.stdin.buffer.read().decode()
try:
    compile(source, "<code>", "exec")
    if not compile(source, "<code>", "exec", _ast.PyCF_ONLY_AST).body:
        print("it has no statements")
except SyntaxError as error:
    line = f" in line {error.lineno}" if error.lineno else ""
    text = f": {error.text.strip()[:200]}" if error.text else ""
    print(f"{error.msg}{line}{text}")
except ValueError as error:
    print(error)
"""


def syntax_problem(code: str) -> str | None:
    """Why `code` is not a Python program, or None if it is one."""
    if len(code) > MAX_CODE:
        return f"it is longer than the {MAX_CODE:,} characters that can be checked"
    command = [sys.executable, "-I", "-S", "-X", "utf8", "-W", "ignore", "-c", _CHECK]
    try:
        source = code.encode()
        checked = subprocess.run(command, input=source, capture_output=True, timeout=_PATIENCE, check=True)
    except UnicodeEncodeError:
        return "it has characters that are not valid Unicode"
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired):
        return "it is nested too deeply for Python to compile"
    return checked.stdout.decode(errors="replace").strip() or None

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tripdemo.workflows.codegen.fences import code_in
from tripdemo.workflows.codegen.syntax import syntax_problem

CODE = "def f():\n    return 1"
PROGRAMS = [
    CODE,
    '"""Use it so:\n```python\nf()\n```\n"""\nx = 1',
    'def f():\n    """Use:\n\n    ```\n    f()\n    ```\n    """',
    'FENCE = "```"\nprint(FENCE + "```python")',
    'quotes = \'"""\'\nx = 1  # ends with ```',
    "x = ~~~y",
]


@pytest.mark.parametrize("code", PROGRAMS)
@pytest.mark.parametrize(
    "reply",
    [
        "{}",
        "```python\n{}\n```",
        "Here's how:\n\n```Python\n{}\n```\n\nThat's all.",
        "Sure: ```py\n{}\n```",
        "```\n{}\n```\nIt prints:\n```\n1\n```",
        "````python title=a.py\n{}\n````",
        "~~~python\n{}\n~~~",
        "```python\n{}",
        "```bash\npip install something-with-a-long-name\n```\n```python\n{}\n```",
        "```python\n{}\n```\n```python\n>>> f()\n1\n```",
    ],
)
def test_the_code_comes_out_of_any_wrapping_unchanged(reply, code):
    assert code_in(reply.format(code)) == code


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (f"```python\n{CODE}```", CODE),
        ("```python\r\ndef f():\r\n    return 1\r\n```\r\n", CODE),
        ("1. Write:\n   ```python\n   def f():\n       return 1\n   ```", CODE),
        ("```python\nimport os\n```\nThen:\n```python\nos.getcwd()\n```", "import os\n\n\nos.getcwd()"),
        ("```python print(1)```", "print(1)"),
        ("`print(1)`", "print(1)"),
        ('```python\nx = """oops\n```\nDone.', 'x = """oops'),
        ("```python\n```", ""),
    ],
)
def test_untidy_fences(reply, code):
    assert code_in(reply) == code


@given(
    st.lists(st.sampled_from(["```", "~~~", "python", "\n", '"""', "'", "#", " ", "x", "\\"])).map("".join)
)
def test_any_reply_gives_only_its_own_characters(reply):
    assert set(code_in(reply)) <= set(reply)


@pytest.mark.parametrize("unit", ["`", "'", "\\'", '"""', "```\n", " ", "~"])
def test_a_huge_reply_is_read_to_its_end(unit):
    assert code_in("```python\nx = 1\n```\n" + unit * 50_000) == "x = 1"


@pytest.mark.parametrize("code", [CODE, "naïve = '🐍'", "x = '\\d' is 1", "# coding: nonsense\nx = 1"])
def test_python_parses(code):
    assert syntax_problem(code) is None


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("x = 1\nprint 'é'", "in line 2: print 'é'"),
        ("return 1", "outside function"),
        ("", "no statements"),
        ("# To do", "no statements"),
        ("x = 1\0", "null bytes"),
        ("x = '\ud800'", "Unicode"),
        ("(" * 5000, "nested"),
        ("-" * 90_000 + "1", "nested"),
        ("a" + ".a" * 49_000, "nested"),
        ("x = 1\n" * 20_000, "100,000 characters"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_anything_else_gets_a_reason(code, said):
    assert said in syntax_problem(code)

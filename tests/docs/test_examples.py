import os
import re
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from tests.support.chat_server import ChatServer, Reply
from tests.support.run_page import BLOCK

ROOT = Path(__file__).parents[2]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if BLOCK.search(page.read_text())
]
# These are served, and have tests in Chromium.
SERVED = ("watch.py", "own_workflow.py")
EXAMPLES = [path for path in sorted(ROOT.glob("examples/*.py")) if path.name not in SERVED]
PRINTS = {
    "ask.py": "only once.\nwaiting Publish Ten Days By Tractor?\nPublished: Ten Days By Tractor",
    "map.py": "Most repetitive: on and on",
    "quorum.py": "7.3, abstained: ('breachList',), vetoed by: ('unguessable',)",
    "route.py": "Accounts will look at invoice 1042.\nA colleague",
    "voting.py": "mean: 6.8 (Begin with an imperative; Replace 'various')",
    "loop.py": "The new parser is small and fast.",
    "adaptive_model.py": "is above 6.\nfollow the coast north and stop for lunch",
    "custom_planner.py": "2027-05-14 after iso\n2027-05-11 after iso and relative",
    "evaluator_optimizer.py": "/blog/drive-italian-riviera (passed: True, evaluations: 3)",
}


def python(*arguments, cwd, **environment):
    no_models = {"HF_HUB_OFFLINE": "1", "TRIPDEMO_MODEL_CACHE": str(cwd)}
    environment = os.environ | {"PYTHONPATH": str(ROOT), **no_models, **environment}
    return subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_runs_with_no_key_and_no_download(example, tmp_path):
    ran = python(example, cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout and PRINTS.get(example.name, "") in ran.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_pages_python_runs_and_prints_what_the_page_shows(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for command in re.findall(r"^tripdemo (tune \S+\.csv (?:.*\\\n)*.*)", page.read_text(), re.MULTILINE):
        assert python("-m", "tripdemo", *command.replace("\\", "").split(), cwd=tmp_path).returncode == 0

    def odds(body):
        return Reply(probabilities={"4": 0.9, "3": 0.1} if "digit" in str(body) else {"Yes": 0.9, "No": 0.1})

    with ChatServer(lambda body: odds(body) if body.get("logprobs") else None) as server:
        ran = python("-m", "tests.support.run_page", page, cwd=tmp_path, OPENAI_BASE_URL=server.url)
    assert ran.returncode == 0, ran.stderr


def test_a_page_that_shows_the_wrong_output_is_caught(tmp_path):
    (tmp_path / "page.md").write_text("```python\nprint(1)\n```\n\n```text\n2\n```\n")
    assert "but its code prints:\n1" in python("-m", "tests.support.run_page", "page.md", cwd=tmp_path).stderr


def test_a_three_judge_loop_takes_thirty_lines():
    assert len((ROOT / "examples/loop.py").read_text().splitlines()) <= 30


def test_the_kit_loads_no_interface_data_or_model_and_ships_its_types(tmp_path):
    loaded = python("-c", "import sys, tripdemo.flow; print(*sys.modules)", cwd=tmp_path).stdout.split()
    assert {name.split(".")[1] for name in loaded if name.startswith("tripdemo.")} == {
        "errors",
        "flow",
        "trace",
        "words",
    }
    assert not {"gradio", "openai", "networkx", "numpy", "xllamacpp", "sqlalchemy", "opentelemetry"} & set(
        loaded
    )
    assert (files("tripdemo") / "py.typed").is_file()

import json
import os
import pkgutil
import re
import subprocess
import sys
import tomllib
import zipfile

import yaml
from packaging.requirements import Requirement

from tests.support.app import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_requirements_are_in_step_with_pyproject():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    assert [line for line in lines if not line.startswith("#")] == PROJECT["dependencies"]


def test_the_space_asks_for_versions_that_the_project_accepts():
    space = yaml.safe_load(re.match(r"---\n(.*?)\n---", (ROOT / "README.md").read_text(), re.S)[1])
    wanted = {needed.name: needed.specifier for needed in map(Requirement, PROJECT["dependencies"])}
    assert space["sdk_version"] in wanted["gradio"]
    assert "2.12.5" in wanted["pydantic"]  # the newest that a Space can install beside gradio[mcp]
    assert space["python_version"] in Requirement(f"python{PROJECT['requires-python']}").specifier
    assert (ROOT / space["app_file"]).exists() and len(space["short_description"]) <= 60


def test_a_built_wheel_plans_from_any_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert "tripdemo/py.typed" in wheel.namelist()
    code = "import tripdemo.cli as cli; assert '/site/' in cli.__file__; cli.main()"
    command = [sys.executable, "-c", code, "plan", "Provence", "--json"]
    printed = subprocess.check_output(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    )
    assert len(json.loads(printed)["itinerary"]) == 5


def test_the_manuals_layers_are_the_linters_and_leave_nothing_out():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    assert not [key for contract in contracts for key in contract if key.startswith("ignore")]
    checked = [re.split(r" [|:] ", layer) for layer in contracts[0]["layers"]]
    table = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text())
    assert [re.findall(r"`(.*?)`", row) for row in table] == checked
    package = ROOT / "tripdemo"
    modules = {module.name for module in pkgutil.iter_modules([package])} - {"__main__"}
    for entry_point in ("cli", "web", "trace"):
        modules.remove(entry_point)
        modules |= {
            f"{entry_point}.{module.name}" for module in pkgutil.iter_modules([package / entry_point])
        }
    assert modules == {name for layer in checked for name in layer}

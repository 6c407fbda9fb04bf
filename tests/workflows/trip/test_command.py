import json
import os
import subprocess
import sys

import pytest


def tripdemo(*arguments, **environment):
    command = [sys.executable, "-m", "tripdemo", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_with_json_stdout_is_the_rest_body_alone():
    done = tripdemo(
        "plan", "swiss", "ALPS", "--days", "3", "--type", "Romantic", "--budget", "€2.500", "--json"
    )
    plan = json.loads(done.stdout)
    assert (done.returncode, len(plan["itinerary"]), plan["budget"]["limit"]) == (0, 3, 2500)
    assert "Round 1" in done.stderr


def test_wishes_are_options_and_what_was_read_is_shown():
    fields = ["--start", "Pisa", "--must-see", "Lucca, Volterra", "--nights", "Siena=2", "--own-car"]
    done = tripdemo(
        "plan", "Tuscany", *fields, "--preferences", "start in Florence, skip Arezzo", COLUMNS="140"
    )
    rows = [" ".join(line.split()) for line in done.stdout.splitlines()]
    read = [
        "Start Pisa",
        "Must see Lucca",
        "Must see Volterra",
        "Skip Arezzo “skip Arezzo”",
        "Nights 2 in Siena",
    ]
    assert rows[rows.index("What was read") + 1 :][:6] == [*read, "Own car yes"]


def test_typed_text_is_neither_markup_nor_a_terminal_escape():
    done = tripdemo("plan", "Tuscany", "--preferences", "own car; [/red] xyzzy \x1b[2J")
    assert "✓ own car" in done.stdout and "Route review: " in done.stdout
    assert "Day 5" in done.stdout and "Total" in done.stdout
    assert "xyzzy" in done.stdout and "\x1b" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "environment", "named"),
    [
        (["--days", "40"], {}, "days"),
        (["--nights", "Siena"], {}, "nights"),
        (["--start-date", "03/04/2027"], {}, "startDate"),
        ([], {"TRIPDEMO_ENGINE": "steam"}, "TRIPDEMO_ENGINE"),
    ],
)
def test_a_mistake_is_named_without_a_traceback(arguments, environment, named):
    done = tripdemo("plan", "Tuscany", "--json", *arguments, **environment)
    assert (done.returncode, json.loads(done.stdout)["error"]) == (2, "invalid_request")
    assert named in done.stderr and "Traceback" not in done.stderr

import json
import os
import subprocess
import sys

from tests.support.chat_server import ChatServer, prompt_of
from tests.support.writers import DRAFTS, PROGRAMS, writers


def tripdemo(*arguments, stdin="", **environment):
    command = [sys.executable, "-c", "from tripdemo.cli import main; main()", *arguments]
    return subprocess.run(command, input=stdin, env=os.environ | environment, capture_output=True, text=True)


def test_story_prints_the_rest_body_alone_and_its_votes_beside_it():
    with ChatServer(writers) as server:
        ran = tripdemo("story", "a", "ferry", "--threshold", "8", "--json", OPENAI_BASE_URL=server.url)
    body = json.loads(ran.stdout)
    assert list(body) == ["runId", "story", "score", "suggestions", "passed"]
    assert (body["story"], body["passed"]) == (DRAFTS[0], True)
    assert "More originality" in ran.stderr


def test_code_reads_its_task_from_a_pipe_and_prints_only_the_code():
    with ChatServer(writers) as server:
        ran = tripdemo("code", "-", stdin="Double it\n", OPENAI_BASE_URL=server.url)
    assert ran.stdout == PROGRAMS[1] + "\n"
    assert "Double it" in prompt_of(server.requests[0])
    assert "Passed" in ran.stderr


def test_with_no_model_it_says_what_to_do():
    ran = tripdemo("story", "a ferry", "--json")
    assert (ran.returncode, json.loads(ran.stdout)["error"]) == (1, "model_required")
    assert "local engine" in ran.stderr

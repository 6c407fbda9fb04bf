import json
import subprocess
import sys

import pytest

from tests.support.app import RIVIERA, App
from tests.support.chat_server import ChatServer


def test_a_plan_and_its_run(app):
    plan = app.plan(tripType="Family Vacation", budget="moderate (€1000-€2500)").json()
    costs = plan["costs"]
    assert costs["total"] == sum(costs.values()) - costs["total"] - costs["vehiclePerDay"]
    assert [day["day"] for day in plan["itinerary"]] == [1, 2, 3, 4, 5]
    run = app.http.get(f"/runs/{plan['runId']}").json()
    assert (run["status"], run["events"][0]["topology"]["name"]) == ("ok", "planTrip")
    assert {"runId": run["runId"], **run["events"][-1]["output"]} == plan
    assert app.http.get(f"/runs/{plan['runId']}/otlp").json()["resourceSpans"]
    assert "attachment" in app.http.get(f"/runs/{plan['runId']}/report").headers["content-disposition"]


@pytest.mark.parametrize(
    ("changes", "status", "code", "named"),
    [
        ({"days": 31}, 422, "invalid_request", "days"),
        ({"travelers": True}, 422, "invalid_request", "travelers"),
        ({"startDate": "03/04/2027"}, 422, "invalid_request", "startDate"),
        ({"options": {"voting": "coin"}}, 422, "invalid_request", "options.voting"),
        ({"colour": "red"}, 422, "invalid_request", "colour"),
        ({"destination": "Xqzzyplk"}, 422, "unknown_destination", "Xqzzyplk"),
        ({"options": {"threshold": 10}}, 422, "quality_not_met", "10"),
        ({"options": {"engine": "openai"}}, 503, "model_required", "key"),
        ({"preferences": "x" * 70_000}, 413, "too_large", "64 KB"),
    ],
)
def test_errors_name_their_cause(app, changes, status, code, named):
    reply = app.plan(**changes)
    assert (reply.status_code, reply.json()["error"]) == (status, code)
    assert named in reply.json()["message"]
    assert ("runId" in reply.json()) == (code in ("quality_not_met", "unknown_destination"))
    assert ("bestAttempt" in reply.json()) == (code == "quality_not_met")


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"\xff\xfe\xfd",
        b"[" * 5000,
        b'{"\\ud800": 1}',
        json.dumps(RIVIERA | {"destination": "\ud800"}),
    ],
    ids=range(7),
)
def test_a_body_that_is_no_request_gets_a_422(app, body):
    reply = app.http.post("/trip/plan", content=body, headers={"content-type": "application/json"})
    assert (reply.status_code, reply.json()["error"]) == (422, "invalid_request")


def test_a_body_of_unstated_length_is_cut_off_too(app):
    assert app.http.post("/trip/plan", content=(b" " * 1024 for _ in range(80))).status_code == 413


def test_the_page_fetches_no_file_from_a_url(app):
    file = {"path": f"{app.url}/healthz", "meta": {"_type": "gradio.FileData"}}
    reply = app.http.post("/gradio_api/run/predict", json={"data": [file], "fn_index": 0})
    assert (reply.status_code, reply.json()["message"]) == (
        422,
        "A file must be uploaded. This app fetches no URL.",
    )


@pytest.mark.parametrize("path", ["/runs/nope", f"/runs/{'0' * 32}/otlp", "/runs/%00/report"])
def test_an_unknown_run_is_not_found(app, path):
    reply = app.http.get(path)
    assert (reply.status_code, reply.json()["error"]) == (404, "not_found")


@pytest.mark.timeout(400)
def test_no_generated_request_gets_a_server_error(tmp_path):
    # 503 is the documented answer to a story on the rules engine.
    expected = '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "3xx", "4xx", "503"]'
    (tmp_path / "schemathesis.toml").write_text(expected)
    with ChatServer() as models, App(OPENAI_BASE_URL=models.url, TRIPDEMO_ENGINES="rules,openai") as app:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{app.url}/openapi.json", "--seed", "1"]
        command += ["--checks", "not_a_server_error,response_schema_conformance", "--max-examples", "15"]
        command += ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Traceback" not in app.log()

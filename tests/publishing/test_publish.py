"""`tripdemo publish`, against a mock of the Hub on loopback."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from huggingface_hub import HfApi, constants
from typer.testing import CliRunner

from tests.support.app import App
from tests.support.hub import TOKEN, Hub
from tests.support.traces import envelope, otlp_span
from tripdemo.cli import app
from tripdemo.errors import TripdemoError

KEY = "sk-not-for-any-file"
OWN = """
from pathlib import Path
from loudness import louder
from tripdemo.flow import Agent, Workflow

def shout(text: str) -> str:
    return louder(text) + (Path(__file__).parent / "data/mark.txt").read_text()

workflow = Workflow(Agent("shout", shout, output="said"), inputs="text", examples=[{"text": "ahoy <b>"}])
"""


@pytest.fixture
def hub(monkeypatch):
    with Hub() as mock:
        monkeypatch.setattr(constants, "ENDPOINT", mock.url)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        assert HfApi().endpoint == mock.url
        yield mock
        mock.shutdown()


@pytest.fixture
def own(tmp_path, monkeypatch):
    folder = tmp_path / "mine"
    (folder / "data").mkdir(parents=True)
    written = {
        "app.py": OWN,
        "loudness.py": "louder = str.upper",
        "unused.py": "",
        "requirements.txt": "cowsay\n",
        "data/mark.txt": "!",
        "data/.env": KEY,
    }
    for name, text in written.items():
        (folder / name).write_text(text)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield folder
    for name in ("app", "app_workflow", "loudness"):
        sys.modules.pop(name, None)


def publish(*arguments, yes=True, typed=None):
    words = ["publish", *map(str, arguments), *["--yes"] * yes]
    result = CliRunner().invoke(app, words, input=typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_a_new_space_on_a_free_account_and_its_update(hub, monkeypatch):
    settings = {
        "OPENAI_API_KEY": KEY,
        "TRIPDEMO_DAILY_TOKENS": "5000",
        "TRIPDEMO_DATABASE_URL": "sqlite:///a.db",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    said = publish("ada/trips", "--secret", "OPENAI_API_KEY")
    space = hub.spaces["ada/trips"]
    assert (space.sdk, space.hardware, space.private) == ("gradio", "zero-a10g", False)
    assert (space.secrets, space.variables) == ({"OPENAI_API_KEY": KEY}, {"TRIPDEMO_DAILY_TOKENS": "5000"})
    assert space.files["app.py"].startswith(b"import spaces")
    assert b"\ntransformers" in space.files["requirements.txt"]
    assert "tripdemo/world/data/map/roads.tsv" in space.files
    assert not [name for name, content in space.files.items() if "pycache" in name or KEY.encode() in content]
    assert all(
        words in said for words in ("create ada/trips", "secret OPENAI_API_KEY", "not TRIPDEMO_DATABASE")
    )
    assert said.endswith(f"{hub.url}/spaces/ada/trips\n")
    assert KEY not in said

    space.files |= {"tripdemo/old.py": b"", "notes.txt": b""}
    space.hardware = "cpu-upgrade"
    assert "tripdemo/old.py" in publish("ada/trips", "--private")
    assert space.files.keys() & {"tripdemo/old.py", "notes.txt"} == {"notes.txt"}
    assert (space.hardware, space.private) == ("cpu-upgrade", True)
    assert b"torch" not in space.files["requirements.txt"]


def test_a_key_does_not_go_without_its_server(monkeypatch):
    from tripdemo.publishing.variables import from_environment

    settings = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": "http://localhost:11434/v1", "MINE": "x"}
    for name, value in (settings | {"TRIPDEMO_ENGINES": "rules"}).items():
        monkeypatch.setenv(name, value)
    found = from_environment(["MINE"], ["TRIPDEMO_ENGINES"])
    assert (found.secret, found.public) == ({"MINE": "x"}, {})


@pytest.fixture
def laptop(monkeypatch):
    def set_up(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(name, value)

    return set_up


def test_with_no_terminal_it_needs_yes_and_sends_no_secret_that_was_not_named(hub, laptop):
    laptop(OPENAI_API_KEY=KEY, TRIPDEMO_OTLP_TOKEN="t0ken")
    with pytest.raises(TripdemoError, match="add --yes"):
        publish("ada/trips", yes=False, typed="y\ny\ny\n")
    assert hub.spaces == {}
    assert "send it with --secret OPENAI_API_KEY" in publish("ada/trips")
    assert hub.spaces["ada/trips"].secrets == {}


def test_a_terminal_is_asked_about_each_secret(hub, laptop, monkeypatch):
    laptop(OPENAI_API_KEY=KEY, TRIPDEMO_OTLP_TOKEN="t0ken")
    terminal = SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr(sys.modules["tripdemo.cli.publish"], "sys", terminal)
    publish("ada/trips", yes=False, typed="y\n\ny\n")
    assert hub.spaces["ada/trips"].secrets == {"OPENAI_API_KEY": KEY}


@pytest.mark.parametrize("name", ["ENHANCED_KEY", "tripdemo_enhanced_key"])
def test_without_keeps_a_setting_back_and_takes_it_off_the_space(hub, laptop, name):
    laptop(OPENAI_API_KEY=KEY, TRIPDEMO_ENHANCED_KEY="other", TRIPDEMO_ENGINE="rules")
    publish("ada/trips", "--secret", "ENHANCED_KEY", "--secret", "OPENAI_API_KEY")
    space = hub.spaces["ada/trips"]
    assert space.secrets["TRIPDEMO_ENHANCED_KEY"] == "other"
    said = publish("ada/trips", "--without", name, "--without", "ENGINE")
    assert (space.secrets, space.variables) == ({"OPENAI_API_KEY": KEY}, {})
    assert "secret OPENAI_API_KEY, which stays" in said and "ENHANCED_KEY, which will be deleted" in said


def test_a_limit_of_0_stays_here_and_every_other_setting_is_accounted_for(hub, laptop):
    laptop(
        TRIPDEMO_DAILY_TOKENS="0",
        TRIPDEMO_STORAGE_MB="0",
        TRIPDEMO_GATE_ALLOW_AT="0.95",
        TRIPDEMO_TYPO="1",
        TRIPDEMO_DATABASE_URL="postgresql://db.example.org/trips",
        TRIPDEMO_ROUTER_URL="https://roads.example.org:5000",
        OPENAI_ORG_ID="org-1",
        OTEL_SERVICE_NAME="trips",
        OTEL_EXPORTER_OTLP_ENDPOINT="https://traces.example.org",
        OTEL_EXPORTER_OTLP_HEADERS="x-key=abc",
    )
    said = publish("ada/trips", "--variable", "STORAGE_MB", "--secret", "OTEL_EXPORTER_OTLP_HEADERS")
    space = hub.spaces["ada/trips"]
    assert set(space.variables) == {"TRIPDEMO_STORAGE_MB", "TRIPDEMO_GATE_ALLOW_AT", "OTEL_SERVICE_NAME"}
    assert set(space.secrets) == {"OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_HEADERS"}
    for words in ("TRIPDEMO_DAILY_TOKENS: 0 would lift", "TRIPDEMO_TYPO", "OPENAI_ORG_ID"):
        assert f"not {words}" in said
    assert "port 5432" in said and "port 5000" in said and "abc" not in said


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (
            ["--secret", "OPENAI_API_KEY"],
            "for the server in OPENAI_BASE_URL, and a Space cannot reach port 8443",
        ),
        (["--variable", "ENHANCED_KEY"], "name it with --secret"),
        (["--secret", "ENHANCED_KEY", "--without", "ENHANCED_KEY"], "--without names it too"),
        (["--without", "ENHANCED_KYE"], "no setting"),
    ],
)
def test_a_secret_that_would_go_astray_is_refused(hub, laptop, arguments, cause):
    laptop(OPENAI_API_KEY=KEY, OPENAI_BASE_URL="https://llm.example.org:8443/v1", TRIPDEMO_ENHANCED_KEY="k")
    with pytest.raises(TripdemoError, match=cause):
        publish("ada/trips", *arguments)
    assert hub.spaces == {}


def test_a_key_in_an_uploaded_file_is_warned_of_and_not_repeated(hub, laptop, own):
    laptop(PAYMENTS_TOKEN="correct-horse-battery")
    (own / "loudness.py").write_text(f"louder = str.upper\nkey = 'sk-{'a1' * 20}'")
    (own / "data/mark.txt").write_text("correct-horse-battery")
    said = publish("ada/mine", "--workflow", f"{own}/app.py:workflow", "--include", own / "data")
    assert "loudness.py, line 2, holds what looks like a key" in said and "a1a1" not in said
    assert "mark.txt holds the value of PAYMENTS_TOKEN" in said and said.count("Warning") == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "OWNER/NAME"),
        (["trips"], "OWNER/NAME"),
        (["ada/trips", "--hardware", "abacus"], "cpu-basic"),
        (["ada/trips", "--hardware", "cpu-basic"], "402: This Space needs a subscription.*--static"),
        (["ada/trips", "--secret", "UNSET"], "not set"),
        (["ada/trips", "--workflow", "absent.py:flow"], "no file absent.py"),
        (["ada/trips", "--static", "--run", "nothing"], "neither a file nor"),
    ],
)
def test_a_mistake_is_named_and_creates_nothing(hub, arguments, cause):
    with pytest.raises(TripdemoError, match=cause):
        publish(*arguments)
    assert hub.spaces == {}


def test_a_wrong_token(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    with pytest.raises(TripdemoError, match="hf auth login"):
        publish("ada/trips")


def test_a_folder_with_other_files_is_left_alone(own):
    with pytest.raises(TripdemoError, match="other files"):
        publish("--to", own)
    assert (own / "app.py").read_text() == OWN


def test_a_builders_workflow_serves_from_the_folder_alone(own, tmp_path):
    out = tmp_path / "space"
    for _ in range(2):
        publish(
            "--workflow",
            f"{own}/app.py:workflow",
            "--include",
            own / "data",
            "--hardware",
            "cpu-basic",
            "--to",
            out,
        )
    sent = sorted(path.name for path in (out / "workflow").rglob("*") if path.is_file())
    assert sent == ["app.py", "loudness.py", "mark.txt", "requirements.txt"]
    assert (out / "requirements.txt").read_text().endswith("\ncowsay\n")
    own.rename(tmp_path / "gone")
    with App((sys.executable, out / "app.py")) as served:
        assert served.http.post("/workflows/shout", json={"text": "ahoy"}).json()["output"] == "AHOY!"


def test_a_gallery_of_a_builders_examples_and_of_a_file(hub, own):
    publish("ada/runs", "--static", "--workflow", f"{own}/app.py:workflow")
    space = hub.spaces["ada/runs"]
    assert (space.sdk, space.hardware, space.secrets) == ("static", None, {})
    assert b"AHOY" in space.files["gallery/run-1.js"]
    assert b"ahoy &lt;b&gt;" in space.files["index.html"]
    (own / "two.json").write_text(json.dumps(envelope(otlp_span(1), otlp_span(1, trace=2))))
    publish("ada/runs", "--static", "--run", own / "two.json")
    assert b"AHOY" not in space.files["gallery/run-1.js"]
    assert "gallery/run-2.js" in space.files


@pytest.mark.browser
def test_the_gallery_opens_and_replays_with_no_server(page, tmp_path):
    from playwright.sync_api import expect

    with ThreadPoolExecutor() as thread:  # Playwright holds this thread's event loop
        thread.submit(publish, "--static", "--to", tmp_path / "gallery").result()
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
    page.goto((tmp_path / "gallery/index.html").as_uri())
    expect(page.get_by_role("tab", name="Plan")).to_be_visible()
    page.locator("#runs a", has_text="Story").first.click()
    expect(page.get_by_role("tab", name="Story")).to_be_visible()
    page.get_by_role("button", name="Replay").first.click()
    expect(page.locator(".td-viewer[data-replaying]")).to_be_visible()
    assert problems == []


def test_a_key_on_the_space_is_not_paired_with_another_server(hub, laptop):
    laptop(OPENAI_API_KEY=KEY)
    publish("ada/trips", "--secret", "OPENAI_API_KEY")
    laptop(OPENAI_BASE_URL="https://other.example.org/v1")
    with pytest.raises(TripdemoError, match="holds OPENAI_API_KEY, which would be used with the new"):
        publish("ada/trips", "--secret", "OPENAI_BASE_URL")
    assert set(hub.spaces["ada/trips"].secrets) == {"OPENAI_API_KEY"}

"""Downloads, through the real Hub client, from a scripted Hub on loopback."""

import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import Mock

import huggingface_hub
import pytest
from gguf import TokenType
from huggingface_hub import constants

from tripdemo.errors import ModelFailed
from tripdemo.models import Engines
from tripdemo.models.local import hub as client
from tripdemo.models.local.convert import _describe_tokenizer
from tripdemo.models.local.tagger import Tagger
from tripdemo.models.local.weights import Weights
from tripdemo.settings import Settings
from tripdemo.workflows.trip.wishes import trained

MODEL = bytes(range(250)) * 8000
IN_FULL = "hf:someone/Model-GGUF/q4/model-Q4_K_M.gguf"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(404 if "missing" in self.path else 200)
        self.send_header("content-length", len(MODEL))
        self.send_header("etag", hashlib.sha256(MODEL).hexdigest())
        self.end_headers()

    def do_GET(self):
        if "/tree/" in self.path:
            names = ["README.md", "mmproj-Q4_K_M.gguf", "model-Q8_0.gguf", "q4/model-Q4_K_M.gguf"]
            start, data = 0, json.dumps([{"type": "file", "path": n, "size": 1, "oid": "0"} for n in names])
            data = data.encode()
        else:
            start = int(self.headers.get("range", "=0-").partition("=")[2].partition("-")[0])
            self.server.fetched.append((self.path.partition("/main/")[2], start))
            self.server.before()
            data = self.server.content[start:]
        self.send_response(206 if start else 200)
        self.send_header("content-length", len(data))
        if start:
            self.send_header("content-range", f"bytes {start}-{len(MODEL) - 1}/{len(MODEL)}")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fetched, server.content, server.before = [], MODEL, lambda: None
        url = f"http://127.0.0.1:{server.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(huggingface_hub, "list_repo_files", huggingface_hub.HfApi(url).list_repo_files)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fetch(source, cache, on_progress=lambda *_: None):
    return Weights(source, cache, "THE_SETTING").fetch(on_progress)


def test_the_size_is_stated_for_what_is_missing(tmp_path):
    engines = Engines(Settings(model_cache=tmp_path, local_enhanced_model="HuggingFaceTB/SmolLM3-3B"))
    assert "SmolLM2-360M and SmolLM3-3B from Hugging Face: 6.9 GB" in engines.local_download()
    (tmp_path / "SmolLM3-3B-Q4_0-2.gguf").touch()
    assert "downloads SmolLM2-360M from Hugging Face: 730 MB" in engines.local_download()
    (tmp_path / "SmolLM2-360M-Q8_0.gguf").touch()
    assert engines.local_download() is None


@pytest.mark.parametrize(
    ("source", "file"),
    [
        (IN_FULL, "q4/model-Q4_K_M.gguf"),
        ("https://huggingface.co/someone/Model-GGUF/resolve/main/a.gguf?download=true", "a.gguf"),
        ("someone/Model-GGUF", "q4/model-Q4_K_M.gguf"),
        ("hf.co/someone/Model-GGUF:Q8_0", "model-Q8_0.gguf"),
    ],
)
def test_a_gguf_file_or_repository_is_used_as_it_is(tmp_path, hub, source, file):
    assert fetch(source, tmp_path).read_bytes() == fetch(source, tmp_path).read_bytes() == MODEL
    assert hub.fetched == [(file, 0)]
    assert not list(tmp_path.glob("*.partial"))


def test_a_killed_download_goes_on_where_it_stopped_and_says_how_far_it_is(tmp_path, hub):
    work = tmp_path / f"{Weights(IN_FULL, tmp_path, '').path.name}.partial"
    work.mkdir()
    (file,) = client.look_up("someone/Model-GGUF", ["q4/model-Q4_K_M.gguf"], work)
    file.begun.write_bytes(MODEL[:500_000])
    heard = []
    assert fetch(IN_FULL, tmp_path, lambda *progress: heard.append(progress)).read_bytes() == MODEL
    assert hub.fetched == [("q4/model-Q4_K_M.gguf", 500_000)]
    assert heard[0] == ("Downloading model-Q4_K_M (2 MB)", 0.25)


def test_a_damaged_download_leaves_no_model_and_the_next_starts_afresh(tmp_path, hub):
    hub.content = MODEL[::-1]
    with pytest.raises(ModelFailed, match=r"arrived damaged.*THE_SETTING"):
        fetch(IN_FULL, tmp_path)
    hub.content = MODEL
    assert fetch(IN_FULL, tmp_path).read_bytes() == MODEL


@pytest.mark.parametrize(
    ("source", "told"),
    [("hf:someone/missing/a.gguf", "HTTP 404"), ("someone/Model-GGUF:Q2_K", "no Q2_K GGUF file")],
)
def test_a_model_that_is_not_there_names_its_setting(tmp_path, hub, source, told):
    with pytest.raises(ModelFailed, match=f"{told}.*THE_SETTING"):
        fetch(source, tmp_path)


def test_two_at_once_download_once(tmp_path, hub):
    other_waits = threading.Event()
    hub.before = lambda: other_waits.wait(10)

    def one(_):
        return fetch(IN_FULL, tmp_path, lambda text, _: "another" in text and other_waits.set())

    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(one, range(2)))) == 1
    assert other_waits.is_set()
    assert len(hub.fetched) == 1


def test_a_download_that_will_not_convert_is_thrown_away(tmp_path, hub):
    with pytest.raises(ModelFailed, match="could not be downloaded and prepared"):
        fetch("HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path)
    assert len(hub.fetched) == 4
    assert {path.suffix for path in tmp_path.iterdir()} <= {".lock"}


def test_the_readers_size_and_progress_are_told_and_a_failure_is_not_tried_again_at_once(
    hub, tmp_path, caplog
):
    tagger = Tagger(Path(trained.__file__).with_name("adapter.safetensors"), tmp_path)
    tagger.fetch(wait=True)  # what this Hub serves is no model
    assert "roberta-base, once, to read free text: 0% of 6 MB" in caplog.text
    assert (tagger.ready, tagger.state) == (False, "it could not be downloaded")
    caplog.clear()
    tagger.fetch(wait=True)
    assert caplog.text == ""


def test_an_added_token_such_as_think_is_converted_as_one_that_is_never_split():
    added = [
        {"id": 1, "content": "<end>", "special": True},
        {"id": 2, "content": "<think>", "special": False},
    ]
    tokenizer, writer = {"model": {"vocab": {"a": 0}, "merges": []}, "added_tokens": added}, Mock()
    config = {"model_type": "smollm3", "bos_token_id": 1, "eos_token_id": 1}
    _describe_tokenizer(writer, config, tokenizer, {"chat_template": ""})
    writer.add_token_types.assert_called_once_with(
        [TokenType.NORMAL, TokenType.CONTROL, TokenType.USER_DEFINED]
    )

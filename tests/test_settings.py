from tests.released.surface import variables
from tests.support.app import ROOT
from tripdemo.settings import Settings


def test_the_manual_names_every_setting():
    manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("settings", "hosting", "gate"))
    short = (name.removeprefix("TRIPDEMO_").removeprefix("GATE_") for name in variables())
    assert [name for name in short if f"{name}`" not in manual] == []


def test_on_zerogpu_the_local_engine_is_the_default_unless_there_is_a_key():
    assert Settings(zero_gpu=True).default_engine == "local"
    assert Settings(zero_gpu=True, openai_api_key="sk-x").default_engine == "openai"
    assert Settings(zero_gpu=True, engines="rules").default_engine == "rules"

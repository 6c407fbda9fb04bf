import json

from hypothesis import given
from hypothesis import strategies as st

from tests.support.sync import run
from tests.support.viewer import bakery
from tripdemo import workflows
from tripdemo.runs import Runner, Visitor
from tripdemo.settings import Settings
from tripdemo.web.api.live import Streams, changes
from tripdemo.web.page.page import build_page
from tripdemo.web.widgets.panels import view_of

texts = st.sampled_from("abc")
values = st.none() | texts | st.lists(texts, max_size=3) | st.dictionaries(texts, texts)


def changed(shown, message):
    """What static/pane.js does with a message."""
    shown = shown | message["set"]
    for key, places in message["patch"].items():
        if isinstance(shown[key], list):
            shown[key] = list((dict(enumerate(shown[key])) | {int(i): v for i, v in places.items()}).values())
        else:
            shown[key] = shown[key] | places
    return shown


@given(st.dictionaries(texts, values), st.dictionaries(texts, values))
def test_a_message_turns_one_view_into_the_next(old, new):
    assert changed(old, json.loads(json.dumps(changes(old, new)))) == dict.fromkeys(old) | new


def test_a_stream_sends_each_part_once_and_adds_up_to_the_finished_view(tmp_path):
    async def follow():
        runner = Runner(Settings(home=tmp_path), workflows.for_the_page())
        streams = Streams(runner)
        began = await runner.launch(bakery(pace=0.03), {"order": "a cake"}, Visitor(), None, "A cake")
        sent = [text async for text in streams.follow(began.id, Visitor())]
        missing = [text async for text in streams.follow("0" * 32, Visitor())]
        whole = view_of(await runner.load(began.id), runner.settings, Visitor())
        await runner.close()
        return sent, missing, whole, streams.pause()

    (*sent, last), missing, whole, pause = run(follow())
    shown = {}
    for text in sent:
        shown = changed(shown, json.loads(text.removeprefix("data: ")))
    assert last.startswith("event: end") and pause == 0
    assert sum("layouts" in text for text in sent) == 1
    assert all(shown[key] == whole[key] for key in whole.keys() - {"spans", "values"})
    assert [json.loads(row)["status"] for row in shown["spans"]] == ["ok"] * len(whole["spans"])
    assert "There is no such run" in missing[0]


def test_no_word_in_a_script_is_taken_for_a_setting_of_its_component(tmp_path):
    """Gradio would put a live listener into the page's description, and copy the whole app at each visit."""
    components = build_page(Runner(Settings(home=tmp_path), workflows.for_the_page())).get_config_file()[
        "components"
    ]
    assert [name for each in components for name, value in each["props"].items() if callable(value)] == []

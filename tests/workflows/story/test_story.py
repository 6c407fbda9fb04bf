import re
from contextlib import closing
from dataclasses import replace

import pytest
from pydantic import ValidationError

from tests.support.chat_server import ChatServer, Reply, error, in_turn, prompt_of, schema_of
from tests.support.spans import of_type, outline
from tripdemo import story
from tripdemo.errors import ModelFailed, ModelRequired
from tripdemo.flow import Fork
from tripdemo.models import Engine, Engines
from tripdemo.settings import Settings
from tripdemo.story import StoryRequest


def scripted(*rounds):
    """Each draft is one more than the last. A round is one score, or a score for each critic by name."""

    def answer(body):
        prompt = prompt_of(body)
        number = int(found[1]) if (found := re.search(r"Draft (\d)\.", prompt)) else 0
        if not schema_of(body):
            return f"Draft {number + 1}."
        name, scores = re.search(r"You are the (.+) critic", prompt)[1], rounds[number - 1]
        return {
            "score": scores[name] if isinstance(scores, dict) else scores,
            "suggestions": f"{name} {number}",
        }

    return answer


async def write(server, *, fork=None, engine="openai", **options):
    request = StoryRequest(topic="A {robot}", options=options)
    models = replace(Engines(server.settings()).get("openai"), name=engine)
    return await story.build(request, models).run({"request": request}, fork=fork)


async def test_critics_vote_and_the_editor_gets_their_joined_suggestions():
    with ChatServer(scripted(8.4, 8.5)) as server:
        result = await write(server)
    assert result.output.model_dump() == {
        "story": "Draft 2.",
        "score": 8.5,
        "suggestions": "style 2; originality 2; engagement 2",
        "passed": True,
    }
    assert "style 1; originality 1; engagement 1" in prompt_of(server.requests[4])
    assert all("A {robot}" in prompt_of(body) for body in server.requests)
    assert set(schema_of(server.requests[1])["properties"]) == {"score", "suggestions"}


async def test_the_critics_are_asked_at_once():
    with ChatServer(lambda body: Reply(delay=0.5 if schema_of(body) else 0)) as server:
        await write(server)
    assert server.most_active == 3


async def test_after_five_votes_the_best_draft_comes_back_with_its_own_score():
    with ChatServer(scripted(5, 7.8, 7.9, 6, 4)) as server:
        result = await write(server)
    assert (result.output.story, result.output.score, result.output.passed) == ("Draft 3.", 7.9, False)
    assert result.output.suggestions.startswith("style 3")
    edits = [body["model"] for body in server.requests if not schema_of(body)][1:]
    assert edits == ["gpt-4o-mini", "gpt-4o-mini", "gpt-4o", "gpt-4o-mini"]
    assert len(server.requests) == 1 + 5 * 3 + 4


@pytest.mark.parametrize(("voting", "score"), [(None, 9), ("mean", 8), ("lowest", 6)])
async def test_the_users_critics_are_the_topology_and_their_weights_count(voting, score):
    critics = [{"name": "story", "brief": "a {twist}", "weight": 3}, {"name": "wit/humour", "brief": "jokes"}]
    with ChatServer(scripted({"story": 10, "wit/humour": 6})) as server:
        result = await write(server, critics=critics, voting=voting, threshold=0)
    panel = result.events[0].topology.children[1].children[0]
    assert [node.name for node in panel.children] == ["story", "wit/humour"]
    assert (result.output.story, result.output.score) == ("Draft 1.", score)
    assert sum("a {twist}" in prompt_of(body) for body in server.requests) == 1


async def test_a_fork_calls_no_model_for_earlier_rounds():
    with ChatServer(scripted(5, 7, 9)) as server:
        first = await write(server)
        server.requests.clear()
        second = await write(server, fork=Fork(first.events, 2), threshold=7)
    assert (second.output.story, len(server.requests)) == ("Draft 2.", 3)
    assert "  writer reused" in outline(second.events)


async def test_a_score_off_the_scale_is_never_a_vote():
    with ChatServer(scripted(85)) as server, pytest.raises(ModelFailed):
        await write(server)


async def test_the_base_model_edits_when_the_enhanced_one_fails():
    answer = scripted(8, 9)
    with ChatServer(lambda body: error(401, "No") if body["model"] == "gpt-4o" else answer(body)) as server:
        result = await write(server)
    assert result.output.passed
    assert [event.fallback for event in of_type(result.events, "model_chosen")] == [False, True]


async def test_a_fence_around_the_story_is_taken_off():
    with ChatServer(in_turn("```text\nOnce.\n\nTwice.\n```", None)) as server:
        assert (await write(server)).output.story == "Once.\n\nTwice."


async def test_a_small_model_is_never_quoted_in_mid_sentence():
    brief = {"score": 9, "suggestions": "Add a twist."}
    rambling = {"score": 9, "suggestions": "Add " + "x" * 200}
    with ChatServer(
        in_turn(Reply("It baked. Then it met Dr. Ro", finish="length"), rambling, brief)
    ) as server:
        result = await write(server, engine="local")
    assert result.output.story == "It baked."
    assert result.output.suggestions == "Add a twist. Add a twist."
    assert "mid-sentence" in of_type(result.events, "noted")[0].text


@pytest.mark.local_model
async def test_the_local_models_write_and_judge_a_story():
    options = {"threshold": 0, "critics": [{"name": "style", "brief": "the prose"}]}
    request = StoryRequest(topic="A robot who learns to bake bread", options=options)
    with closing(Engines(Settings())) as engines:
        engine = engines.get("local")
        async with engine.ready():
            result = await story.build(request, engine).run({"request": request})
    assert re.fullmatch(r"[A-Z].{40,}[.!?]", result.output.story)
    assert [vote.score for vote in of_type(result.events, "vote_cast")] == [result.output.score]


def test_it_needs_a_model():
    with pytest.raises(ModelRequired, match="needs a language model"):
        story.build(StoryRequest(topic="A robot"), Engine("rules"))


def critics(*names, **more):
    return {"topic": "A", "options": {"critics": [{"name": name, "brief": "b", **more} for name in names]}}


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"topic": " \n\u200b\x00"}, "empty; give 1 to 1000"),
        ({"topic": None}, "1 to 1000"),
        ({"topic": 7}, "must be text"),
        ({"topic": "x" * 1001}, "the limit is 1000"),
        ({"topic": "A", "options": {"threshold": 11}}, "from 0 to 10"),
        ({"topic": "A", "options": {"threshold": "nan"}}, "from 0 to 10"),
        ({"topic": "A", "options": {"threshold": True}}, "from 0 to 10"),
        (critics(), "1 to 6 critics"),
        (critics(*"abcdefg"), "1 to 6 critics"),
        (critics("Wit", "wit "), "name of its own"),
        (critics("x" * 31), "the limit is 30"),
        (critics("a", brief="x" * 301), "the limit is 300"),
        (critics("a", weight=0), "weight above 0"),
        (critics("a", weight=-1), "from 0 to 10"),
    ],
)
def test_bad_input_is_told_the_limit(fields, said):
    with pytest.raises(ValidationError, match=said):
        StoryRequest.model_validate(fields)


def test_typed_input_is_read_and_survives_its_own_json():
    options = {"engine": " Local", "threshold": "7,5", "escalateAbove": "", "voting": None, "critics": None}
    request = StoryRequest(topic=" Ein Bär 🐻\r\nim Zug ", options=options)
    assert request.topic == "Ein Bär 🐻\nim Zug"
    assert request.options == story.StoryOptions(engine="local", threshold=7.5)
    assert StoryRequest.model_validate_json(request.model_dump_json()) == request

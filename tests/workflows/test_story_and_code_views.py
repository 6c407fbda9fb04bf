import html
import re

from tests.support.chat_server import ChatServer, in_turn
from tests.support.writers import PROGRAMS, writers
from tripdemo import codegen, story
from tripdemo.flow import Fork
from tripdemo.models import Engines
from tripdemo.trace import Trace
from tripdemo.trace.events import RunEnded
from tripdemo.workflows.codegen.view import code_panel
from tripdemo.workflows.story.view import story_panel

TOPIC = story.StoryRequest(topic="<script>A ferry</script>")


async def events_of(package, request, handler, fork=None):
    with ChatServer(handler) as server:
        workflow = package.build(request, Engines(server.settings()).get("openai"))
        return (await workflow.run({"request": request}, fork=fork)).events


def words(panel):
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*</style>|<[^>]*>", "", panel.html)).split())


def drafts(*scores):
    rounds = [
        [f"Text {at}.", *[{"score": score, "suggestions": f"On {at}"}] * 3]
        for at, score in enumerate(scores, 1)
    ]
    return in_turn(*(reply for replies in rounds for reply in replies))


async def test_at_every_moment_a_story_stands_beside_its_own_score():
    scores = (5.1, 8.2, 6.3, 4.4, 3.5)
    events = await events_of(story, TOPIC, drafts(*scores))
    seen = set()
    for count in range(1, len(events) + 1):
        panel = story_panel(Trace(events[:count]))
        assert "<script>" not in panel.html
        if judged := re.search(r"([\d.]+) of 10.*Text (\d)\.", words(panel)):
            assert float(judged[1]) == scores[int(judged[2]) - 1]
            assert set(re.findall(r"On (\d)", words(panel))) == {judged[2]}
            seen.add(judged[2])
    assert seen == set("12345")
    assert re.search(r"Not passed 8.2 of 10.*Draft 2 of 5 judged.*best scored", words(panel))


async def test_a_stopped_run_claims_no_verdict():
    events = await events_of(story, TOPIC, drafts(9))
    voting = next(at for at, event in enumerate(events) if event.type == "vote_cast")
    said = words(story_panel(Trace([*events[:voting], RunEnded(status="cancelled")])))
    assert "Not judged" in said and "Text 1." in said and "of 10" not in said


async def test_a_fork_shows_the_draft_that_it_returned():
    first = await events_of(story, TOPIC, drafts(5, 6, 9))
    second = await events_of(story, TOPIC, in_turn({"score": 9, "suggestions": ""}), Fork(first, 2))
    assert re.search(r"Passed.*Text 2\.", words(story_panel(Trace(second))))


async def test_code_stays_text_while_it_streams_and_once_it_is_highlighted():
    events = await events_of(codegen, codegen.CodeRequest(input="Double"), writers)
    panels = [code_panel(Trace(events[:count])) for count in range(1, len(events) + 1)]
    assert not any("<b id" in panel.html for panel in panels)
    assert " ".join(PROGRAMS[1].split()) in words(panels[-1])
    assert any("Not passed" in words(panel) and "does not parse" in words(panel) for panel in panels)

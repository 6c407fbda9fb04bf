"""The story workflow, as the app knows it."""

from pathlib import Path

from tripdemo.runs.entry import Entry
from tripdemo.workflows.story.request import StoryRequest
from tripdemo.workflows.story.view import story_panel
from tripdemo.workflows.story.workflow import build

ENTRY = Entry(
    name="writeStory",
    label="Story",
    folder=Path(__file__).parent,
    request=StoryRequest,
    build=build,
    title=lambda request: request.topic,
    button="Write Story",
    examples={
        "A robot baker": {"topic": "A robot who learns to bake bread"},
        "The last lighthouse": {"topic": "The last lighthouse keeper gets a letter from the sea"},
        "A wrong turn": {"topic": "Two strangers share a rental car and take a wrong turn"},
    },
    needs_model=True,
    local_note="The local models write a few fluent sentences of English, often with no real ending, and a "
    "run takes minutes. Their scores are their own but rough, and their edits often make a story no better. "
    "Expect the loop at work, not a good story.",
    panel=story_panel,
)

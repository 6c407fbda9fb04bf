"""A short story, drafted by a writer and edited until a panel of critics is content."""

from tripdemo.workflows.story.request import Critic, Story, StoryOptions, StoryRequest
from tripdemo.workflows.story.workflow import build

__all__ = ["Critic", "Story", "StoryOptions", "StoryRequest", "build"]

"""The public names of the story workflow, which lives in `tripdemo.workflows.story`."""

from tripdemo.workflows.story.request import Critic, Story, StoryOptions, StoryRequest
from tripdemo.workflows.story.workflow import build

__all__ = ["Critic", "Story", "StoryOptions", "StoryRequest", "build"]

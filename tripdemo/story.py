"""The public names of the story workflow, which lives in `tripdemo.workflows.story`."""

from tripdemo.workflows.story import Critic, Story, StoryOptions, StoryRequest, build

__all__ = ["Critic", "Story", "StoryOptions", "StoryRequest", "build"]

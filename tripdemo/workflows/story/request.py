"""What a story is asked for with, and what comes back."""

from typing import Annotated

from pydantic import Field, field_validator

from tripdemo.fields import ANY_CASE, Form, Voting, number_up_to, text_up_to
from tripdemo.settings import EngineName
from tripdemo.trace import Record

MAX_TOPIC, MAX_CRITICS, MAX_NAME, MAX_BRIEF = 1000, 6, 30, 300

ZeroToTen = Annotated[float, Field(ge=0, le=10), number_up_to(10)]


class Critic(Form):
    """`brief` says what the critic looks for."""

    name: Annotated[str, Field(min_length=1, max_length=MAX_NAME), text_up_to(MAX_NAME, one_line=True)]
    brief: Annotated[str, Field(min_length=1, max_length=MAX_BRIEF), text_up_to(MAX_BRIEF, one_line=True)]
    weight: ZeroToTen = 1.0


CRITICS = (
    Critic(name="style", brief="the quality of the prose, and how well it flows"),
    Critic(name="originality", brief="a fresh idea, and whether it surprises"),
    Critic(name="engagement", brief="a hook at the start, and tension that lasts"),
)


class StoryOptions(Form):
    """Without `voting` the votes are averaged, by weight if the critics' weights differ."""

    engine: Annotated[EngineName | None, ANY_CASE] = None
    threshold: ZeroToTen = 8.5
    escalate_above: ZeroToTen = 7.8
    voting: Annotated[Voting | None, ANY_CASE] = None
    critics: Annotated[
        tuple[Critic, ...], Field(json_schema_extra={"minItems": 1, "maxItems": MAX_CRITICS})
    ] = CRITICS

    @field_validator("critics")
    @classmethod
    def _a_panel(cls, critics: tuple[Critic, ...]) -> tuple[Critic, ...]:
        names = [critic.name.casefold() for critic in critics]
        if not 1 <= len(critics) <= MAX_CRITICS:
            raise ValueError(f"Give 1 to {MAX_CRITICS} critics.")
        if len(set(names)) < len(names):
            raise ValueError("Give each critic a name of its own.")
        if not any(critic.weight for critic in critics):
            raise ValueError("Give at least one critic a weight above 0.")
        return critics

    @property
    def strategy(self) -> Voting:
        return self.voting or ("weighted" if len({critic.weight for critic in self.critics}) > 1 else "mean")


class StoryRequest(Form):
    """What the story should be about."""

    topic: Annotated[str, Field(min_length=1, max_length=MAX_TOPIC), text_up_to(MAX_TOPIC)] = Field(
        description="A writer drafts, critics vote, and an editor rewrites until they are content.",
        examples=["A robot who learns to bake bread"],
    )
    options: StoryOptions = StoryOptions()


class Story(Record):
    """`score` and `suggestions` are the critics' verdict on this very `story`."""

    story: str
    score: float
    suggestions: str
    passed: bool

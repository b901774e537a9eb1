"""The bodies that the REST API takes, besides a run config."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from qscope.config.limits import MAX_EVALUATION_EPISODES
from qscope.config.section import Fraction, Label, Period, Section, Seed

MAX_NOTES_LENGTH = 20_000
MAX_TAGS = 50
MAX_OBSERVATIONS = 4096


class RunLabels(Section):
    """Keys that are left out keep their values."""

    name: Label | None = None
    notes: str | None = Field(None, max_length=MAX_NOTES_LENGTH, pattern=r"^[^\x00]*$")
    tags: list[Label] | None = Field(None, max_length=MAX_TAGS)


class Extension(Section):
    total_steps: Period
    """The new length, counted from step 0."""


class Pin(Section):
    pinned: bool
    """A pinned checkpoint is kept as it is, whatever retention would do."""


class EvaluationRequest(Section):
    """Keys that are left out take the values of the run's final score."""

    episodes: int | None = Field(None, ge=1, le=MAX_EVALUATION_EPISODES)
    seed: Seed | None = None
    """Episodes are seeded with this number, the next, and so on."""
    epsilon: Fraction | None = None


class Observations(Section):
    observations: list[Any] = Field(min_length=1, max_length=MAX_OBSERVATIONS)
    """As the environment gives them; with a frame stack, the preprocessed stack."""


class SignIn(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    token: str = Field(max_length=1000)

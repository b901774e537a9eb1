"""A lesson: some text, and an experiment whose claims put that text to the test."""

from typing import Any

from pydantic import Field, model_validator

from qscope.schema.experiments import CurveName, Seeds, Sentence
from qscope.schema.new_experiment import NewExperiment
from qscope.schema.requests import Label
from qscope.schema.section import Section
from qscope.schema.shape import Shape


class LessonChart(Section):
    metric: CurveName
    beside: CurveName | None = None
    """A second curve, drawn dashed on the same axes."""
    log: bool = False
    """Use a logarithmic axis."""
    seeds: bool = False
    """Draw each seed's own curve."""


class LessonFile(Section):
    title: Label
    """The question."""
    summary: Sentence
    minutes: float = Field(gt=0, le=1e6)
    """About how long it trains on two cores."""
    text: str
    """Markdown, with TeX between $ signs."""
    charts: list[LessonChart] = Field([LessonChart(metric="episode_return")], max_length=8)
    long_version_of: Label | None = None
    """The id of a lesson that offers this one as its long version."""
    experiment: NewExperiment

    @model_validator(mode="before")
    @classmethod
    def _name_the_experiment(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("experiment"), dict) and "title" in given:
            return given | {"experiment": {"name": given["title"], **given["experiment"]}}
        return given


class Lesson(LessonFile):
    id: str
    """Its file's name, less .yaml or .yml."""
    env: str
    """That of its first variant."""
    variants: list[str]
    runs: int


class Lessons(Shape):
    items: list[Lesson]
    total: int
    problems: list[str]
    """What is wrong with each file that was left out."""


class LessonStart(Section):
    seeds: Seeds | None = None
    """The seeds, or how many fresh ones. Null takes the lesson's own at first, and after that fresh ones."""

"""A lesson: some text, and an experiment whose claims put that text to the test."""

from typing import Any, Self

from pydantic import Field, model_validator

from qscope.config.experiments.new import NewExperiment
from qscope.config.experiments.request import CurveName, Sentence
from qscope.config.section import Label, Section, as_validation_errors
from qscope.errors import refuse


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

    @model_validator(mode="after")
    def _check_charts(self) -> Self:
        with as_validation_errors():
            if self.experiment.search:
                raise refuse("experiment.search", "a lesson compares variants, and cannot be a search")
            for index, chart in enumerate(self.charts):
                self.experiment.check_metric(f"charts.{index}.metric", chart.metric)
                self.experiment.check_metric(f"charts.{index}.beside", chart.beside)
        return self

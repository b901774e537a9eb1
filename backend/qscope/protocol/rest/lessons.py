"""The lessons, as the API lists and starts them."""

from qscope.config.experiments.lesson import LessonFile
from qscope.config.experiments.request import Seeds
from qscope.config.section import Section
from qscope.protocol.response_model import ResponseModel


class Lesson(LessonFile):
    id: str
    """Its file's name, less .yaml or .yml."""
    env: str
    """That of its first variant."""
    variants: list[str]
    runs: int


class Lessons(ResponseModel):
    items: list[Lesson]
    total: int
    problems: list[str]
    """What is wrong with each file that was left out."""


class LessonStart(Section):
    seeds: Seeds | None = None
    """The seeds, or how many fresh ones. Null takes the lesson's own at first, and after that fresh ones."""

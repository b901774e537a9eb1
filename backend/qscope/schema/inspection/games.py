"""Whole games: recorded ones, and those played on request."""

from pydantic import Field

from qscope.schema.inspection.parts import Image, Number, Source
from qscope.schema.requests import Seed
from qscope.schema.resources import EpisodeSummary
from qscope.schema.section import Section
from qscope.schema.shape import Shape
from qscope.schema.stream import FrameHeader

MAX_MOVES = 100_000


class EpisodeRecord(EpisodeSummary):
    seed: int
    nearest: Source
    """The checkpoint nearest to this episode, whose Q-values are shown unless another is named."""


class Trace(Shape):
    """A game from its start, with one item a move in each list."""

    source: Source
    actions: list[int]
    explored: list[bool]
    rewards: list[Number]
    """Raw, as in the score."""
    values: list[Number]
    """max Q of the state that each move was made from."""
    regrets: list[Number]
    """max Q less the Q-value of the move that was made."""
    score: Number
    over: bool
    repeats: bool | None
    """Whether a recorded episode went exactly as it did in training. Null for any other game."""
    picture: Image
    """After the last move."""
    q_values: list[Number]
    """After the last move."""


class Moment(Shape):
    """One frame of the stream, with every extra."""

    source: Source
    frame: FrameHeader
    picture: Image


class GameRequest(Section):
    seed: Seed = 0
    actions: list[int | None] = Field([], max_length=MAX_MOVES)
    """Your moves from the start. Null leaves a move to the agent."""
    finish: bool = False
    """Then hand the game to the agent, which plays it to the end."""

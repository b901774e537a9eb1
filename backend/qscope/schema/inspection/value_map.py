"""Value and greedy action over two dimensions of the state."""

from typing import Literal, NamedTuple

from qscope.schema.inspection.parts import Number, Source
from qscope.schema.shape import Shape

Direction = Literal["left", "right", "up", "down"]
Terrain = Literal["floor", "start", "goal", "hazard"]

MOST_VISITS = 3000


class Plane(NamedTuple):
    """Which map is wanted. None leaves a choice to the environment."""

    x: int | None
    y: int | None
    at: tuple[float, ...] | None
    resolution: int


class Dimension(Shape):
    name: str
    low: float
    high: float
    discrete: bool
    """It takes the whole numbers from low to high."""
    held_at: float
    """Its value wherever it is not an axis."""


class Grid(Shape):
    """A grid world's map. Row 0 is at the top."""

    terrain: list[list[Terrain]]
    directions: list[Direction | None]
    """Where each action points; null for one that is not a move."""


class Optimum(Shape):
    """Q*, by value iteration on the environment's own model. Null in cells where no move is ever made."""

    values: list[list[Number]]
    actions: list[list[list[int]]]
    """Every optimal action of each cell."""
    errors: list[list[Number]]
    """max Q − max Q*"""
    mean_error: Number
    """The mean of |Q − Q*| over all actions and all states that can be reached."""
    optimal_share: float
    """Of those states, the share where the greedy action is optimal."""


class ValueMap(Shape):
    """Tables are indexed [row][column], that is by `ys` and then by `xs`."""

    source: Source
    dimensions: list[Dimension]
    x: int
    y: int | None
    """Null when the state has one dimension; the tables then have one row."""
    xs: list[float]
    """The centre of each column, ascending."""
    ys: list[float]
    values: list[list[Number]]
    """max Q"""
    actions: list[list[int]]
    q_values: list[list[list[Number]]]
    visits: list[list[int]]
    """How many visited states fall in each cell, whatever their other dimensions."""
    visited: list[tuple[float, float]]
    """Up to 1,000 of those, as (x, y)."""
    visited_in: Literal["training", "play"]
    """The last training episodes before this step; with none, a game that this network played."""
    grid: Grid | None
    """Only when the axes are a grid world's column and row."""
    optimum: Optimum | None

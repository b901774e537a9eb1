"""Q over two dimensions of the state, with where the agent has been."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from qscope.config.section import Count
from qscope.envs.model import Solution, solve
from qscope.errors import InapplicableError, refuse
from qscope.inspection.drawing import MOST_DIMENSIONS, has_positions
from qscope.inspection.view import PolicyView
from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.inspection import Grid, Number, Source
from qscope.protocol.workers.commands import Job

if TYPE_CHECKING:
    from qscope.envs.base import Mask, Observation
    from qscope.envs.layout import Axis, Layout, Positions
    from qscope.inspection.policy_analysis import PolicyAnalysis

_MOST_DOTS = 1000
_MOST_NUMBERS = 2**19
_STATES_AT_ONCE = 1024
_LEAST_SHARE_OF_BOUNDS = 0.01  # bounds that are wider than this allows say nothing of where the agent goes


class Dimension(ResponseModel):
    name: str
    low: float
    high: float
    discrete: bool
    """It takes the whole numbers from low to high."""
    held_at: float
    """Its value wherever it is not an axis."""


class Optimum(ResponseModel):
    """Q*, by value iteration on the environment's own model. Null in cells where no action is ever taken."""

    values: list[list[Number]]
    actions: list[list[list[int]]]
    """Every optimal action of each cell."""
    errors: list[list[Number]]
    """max Q − max Q*"""
    mean_error: Number
    """The mean of |Q − Q*| over all actions and all states that can be reached."""
    optimal_share: float
    """Of those states, the share where the greedy action is optimal."""


class ValueMap(ResponseModel):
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
    """The last training episodes before this step; with none, one that this network played."""
    grid: Grid | None
    """Only when the axes are a grid world's column and row."""
    optimum: Optimum | None


@dataclass(frozen=True)
class GetValueMap(PolicyView[ValueMap]):
    """`x` and `y` choose from the `dimensions`. The others are held `at` a value, or at their median."""

    path = "/value-map"
    shown = "Dimension.name"
    recent_steps = 3000

    x: Count | None = None
    y: Count | None = None
    at: list[Annotated[float, Field(ge=-1e30, le=1e30)]] | None = None
    resolution: Annotated[int, Field(ge=2, le=128)] = 40

    def compute(self, policy: PolicyAnalysis) -> Job[ValueMap]:
        layout, frames, masks = policy.layout, [], {}
        if not has_positions(layout):
            state = f"has {len(layout.axes):,} features" if layout.axes else "is a picture"
            raise InapplicableError(
                f"This agent's state {state}, and a map needs at most {MOST_DIMENSIONS} features to choose "
                "its two axes from. Saliency shows what it looks at."
            )
        x, y = self._choose_axes(layout)
        for frame in islice(_visited(policy), self.recent_steps):
            frames.append(frame)
            if policy.runner.env.mask is not None:
                masks[frame.tobytes()] = policy.runner.env.mask
            yield None
        visited = np.nan_to_num(layout.positions(np.array(frames)), posinf=0, neginf=0)
        # The medians of a grid world's digits may be a state that cannot be reached.
        dimensions = _dimensions(
            layout.axes, visited, self.at or (visited[0].tolist() if layout.cells else None)
        )
        xs, x_edges = _ticks(dimensions[x], self.resolution)
        ys, y_edges = (
            (np.zeros(1), np.array([-1, 1])) if y is None else _ticks(dimensions[y], self.resolution)
        )
        if (size := len(xs) * len(ys) * len(policy.runner.env.actions)) > _MOST_NUMBERS:
            raise InapplicableError(f"This map would have {size:,} Q-values; the limit is {_MOST_NUMBERS:,}.")

        positions = np.tile([dimension.held_at for dimension in dimensions], (len(ys), len(xs), 1))
        positions[..., x] = xs
        if y is not None:
            positions[..., y] = ys[:, None]
        q = _q_values(policy, positions.reshape(-1, len(dimensions)), masks).reshape(len(ys), len(xs), -1)
        dots = np.column_stack([visited[:, x], np.zeros(len(visited)) if y is None else visited[:, y]])
        visits, _, _ = np.histogram2d(dots[:, 1], dots[:, 0], (y_edges, x_edges))
        solution = solve(layout.gym_env, layout.cells, q.shape[2], policy.config.gamma)
        return ValueMap(
            source=policy.source,
            dimensions=dimensions,
            x=x,
            y=y,
            xs=xs.tolist(),
            ys=ys.tolist(),
            values=q.max(2).tolist(),
            actions=q.argmax(2).tolist(),
            q_values=q.tolist(),
            visits=visits.astype(int).tolist(),
            visited=dots[:: math.ceil(len(dots) / _MOST_DOTS)].tolist(),
            visited_in="training" if policy.recent_episodes else "play",
            grid=layout.grid() if (x, y) == (1, 0) else None,
            optimum=_optimum(policy, solution, positions, q, masks) if solution else None,
        )

    def _choose_axes(self, layout: Layout) -> tuple[int, int | None]:
        count = len(layout.axes)
        for name, index in (("x", self.x), ("y", self.y)):
            if index is not None and index >= count:
                raise refuse(name, f"should be below {count}, the number of the state's dimensions")
        if self.x is not None and self.x == self.y:
            raise refuse("y", "should differ from x")
        if count == 1:
            return 0, None
        usual = layout.usual_axes
        x = next(index for index in (self.x, *usual) if index not in (None, self.y))
        y = next(index for index in (self.y, *usual[::-1]) if index not in (None, x))
        assert x is not None
        return x, y


def _visited(policy: PolicyAnalysis) -> Iterator[Observation]:
    """In the latest training episodes, or else in one that this network plays."""
    runner = policy.runner
    for episode in policy.recent_episodes:
        yield runner.reset(episode.seed, episode.rng_state)
        yield from (outcome.frame for outcome in runner.play_back(episode))
    if not policy.recent_episodes:
        rollout = policy.rollout()
        yield runner.state[-1]
        while not rollout.is_done:
            yield rollout.step().outcome.frame


def _dimensions(axes: Sequence[Axis], visited: Positions, at: Sequence[float] | None) -> list[Dimension]:
    if at is not None and len(at) != len(axes):
        raise refuse("at", f"needs one value for each of the state's {len(axes)} dimensions")
    dimensions = []
    for index, (axis, seen) in enumerate(zip(axes, visited.T, strict=True)):
        low, high = _extent(axis, seen)
        held = at[index] if at else np.quantile(seen, 0.5, method="lower")
        if axis.discrete and not (low <= held <= high and held == int(held)):
            raise refuse("at", f"{axis.name} should be a whole number from {low:g} to {high:g}")
        dimensions.append(Dimension(name=axis.name, low=low, high=high, discrete=axis.discrete, held_at=held))
    return dimensions


def _q_values(policy: PolicyAnalysis, positions: Positions, masks: dict[bytes, Mask]) -> NDArray[np.float32]:
    """A stack of frames is filled with the same one, as at the start of an episode.

    Where a state's mask is not known, only the actions that were never seen to be legal are ruled out.
    """
    stack, layout, q_values = policy.config.observation.frame_stack, policy.layout, []
    ever_legal: Mask = np.any(list(masks.values()), 0)
    for part in np.split(positions, range(_STATES_AT_ONCE, len(positions), _STATES_AT_ONCE)):
        frames = layout.frames(part)
        q = policy.approximator.q_values(frames[:, None].repeat(stack, 1))
        if masks:
            known = (
                layout.mask_of(frame, masks[key] if (key := frame.tobytes()) in masks else ever_legal)
                for frame in frames
            )
            q = np.where(list(known), q, -np.inf)
        q_values.append(q)
    return np.concatenate(q_values)


def _optimum(
    policy: PolicyAnalysis,
    solution: Solution,
    positions: Positions,
    q: NDArray[np.float32],
    masks: dict[bytes, Mask],
) -> Optimum:
    layout, (best_q, reachable) = policy.layout, solution
    everywhere = _q_values(policy, layout.positions(np.eye(layout.cells, dtype=np.uint8)), masks)
    best_q = np.where(everywhere == -np.inf, np.finfo(float).min, best_q)
    best_values = np.where(reachable, best_q.max(1), np.nan)
    is_optimal = np.isclose(best_q, best_values[:, None], rtol=0, atol=1e-7)
    cells = layout.cell_of(positions.reshape(-1, positions.shape[2])).reshape(positions.shape[:2])
    return Optimum(
        values=best_values[cells].tolist(),
        actions=[[np.flatnonzero(is_optimal[cell]).tolist() for cell in row] for row in cells],
        errors=(q.max(2) - best_values[cells]).tolist(),
        mean_error=float(np.abs(everywhere - best_q)[reachable[:, None] & (everywhere != -np.inf)].mean()),
        optimal_share=float(is_optimal[np.arange(layout.cells), everywhere.argmax(1)][reachable].mean()),
    )


def _extent(axis: Axis, seen: Positions) -> tuple[float, float]:
    """The environment's own bounds where they mean something, so that maps of one run can be compared."""
    width = float(np.ptp(seen))
    if axis.discrete or 0 < (axis.high - axis.low) * _LEAST_SHARE_OF_BOUNDS <= width:
        return axis.low, axis.high
    margin = width / 2 or 1
    unit = 10 ** math.floor(math.log10(2 * margin))
    return unit * math.floor((seen.min() - margin) / unit), unit * math.ceil((seen.max() + margin) / unit)


def _ticks(dimension: Dimension, resolution: int) -> tuple[Positions, Positions]:
    """The centres of the cells along a dimension, and their edges."""
    if dimension.discrete:
        edges = np.arange(dimension.low - 0.5, dimension.high + 1)
    else:
        edges = np.linspace(dimension.low, dimension.high, resolution + 1)
    return (edges[:-1] + edges[1:]) / 2, edges

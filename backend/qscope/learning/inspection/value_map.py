"""Q over two dimensions of the state, with where the agent has been."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qscope.envs.game import Game
from qscope.envs.layout import Axis, Layout, Positions
from qscope.envs.model import Solution, solve
from qscope.envs.world import Frame
from qscope.learning.evaluation import play_episode
from qscope.learning.inspection.drawing import MOST_DIMENSIONS, has_positions
from qscope.learning.networks.approximator import Approximator
from qscope.schema.config import RunConfig
from qscope.schema.events import Episode
from qscope.schema.inspection.parts import InapplicableError, Source
from qscope.schema.inspection.value_map import MOST_VISITS, Dimension, Optimum, Plane, ValueMap
from qscope.schema.problems import refuse

_MOST_DOTS = 1000
_MOST_NUMBERS = 2**19
_STATES_AT_ONCE = 1024
_LEAST_SHARE_OF_BOUNDS = 0.01  # bounds that are wider than this allows say nothing of where the agent goes


@dataclass
class Surveyor:
    config: RunConfig
    game: Game
    approximator: Approximator

    def __post_init__(self) -> None:
        self._layout = layout = Layout(self.game.world)
        if not has_positions(layout):
            state = f"has {len(layout.axes):,} features" if layout.axes else "is a picture"
            raise InapplicableError(
                f"This agent's state {state}, and a map needs at most {MOST_DIMENSIONS} features to choose "
                "its two axes from. Saliency shows what it looks at."
            )

    def map(
        self, wanted: Plane, episodes: Sequence[Episode], source: Source
    ) -> Generator[None, Any, ValueMap]:
        """Yields whenever other work may go first."""
        layout, frames = self._layout, []
        x, y = self._choose_axes(wanted)
        for frame in islice(self._recorded(episodes) if episodes else self._played(), MOST_VISITS):
            frames.append(frame)
            yield
        visited = np.nan_to_num(layout.positions(np.array(frames)), posinf=0, neginf=0)
        dimensions = self._dimensions(visited, wanted.at)
        xs, x_edges = _ticks(dimensions[x], wanted.resolution)
        ys, y_edges = (
            (np.zeros(1), np.array([-1, 1])) if y is None else _ticks(dimensions[y], wanted.resolution)
        )
        if (size := len(xs) * len(ys) * len(self.game.world.actions)) > _MOST_NUMBERS:
            raise InapplicableError(f"This map would have {size:,} Q-values; the limit is {_MOST_NUMBERS:,}.")

        positions = np.tile([dimension.held_at for dimension in dimensions], (len(ys), len(xs), 1))
        positions[..., x] = xs
        if y is not None:
            positions[..., y] = ys[:, None]
        q = self._q_values(positions.reshape(-1, len(dimensions))).reshape(len(ys), len(xs), -1)
        dots = np.column_stack([visited[:, x], np.zeros(len(visited)) if y is None else visited[:, y]])
        visits, _, _ = np.histogram2d(dots[:, 1], dots[:, 0], (y_edges, x_edges))
        solution = solve(layout.env, layout.cells, q.shape[2], self.config.gamma)
        return ValueMap(
            source=source,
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
            visited_in="training" if episodes else "play",
            grid=layout.grid() if (x, y) == (1, 0) else None,
            optimum=self._optimum(solution, positions, q) if solution else None,
        )

    def _choose_axes(self, wanted: Plane) -> tuple[int, int | None]:
        count = len(self._layout.axes)
        for name, index in (("x", wanted.x), ("y", wanted.y)):
            if index is not None and index >= count:
                raise refuse(name, f"should be below {count}, the number of the state's dimensions")
        if wanted.x is not None and wanted.x == wanted.y:
            raise refuse("y", "should differ from x")
        if count == 1:
            return 0, None
        usual = self._layout.usual_axes
        x = next(index for index in (wanted.x, *usual) if index not in (None, wanted.y))
        y = next(index for index in (wanted.y, *usual[::-1]) if index not in (None, x))
        assert x is not None
        return x, y

    def _recorded(self, episodes: Sequence[Episode]) -> Iterator[Frame]:
        for episode in episodes:
            yield self.game.reset(episode.seed)
            yield from (outcome.frame for outcome in self.game.play_back(episode))

    def _played(self) -> Iterator[Frame]:
        yield self.game.reset(0)
        turns = play_episode(self.game, self.approximator, 0, self.config.evaluation.epsilon)
        yield from (turn.outcome.frame for turn in turns)

    def _dimensions(self, visited: Positions, at: Sequence[float] | None) -> list[Dimension]:
        axes = self._layout.axes
        if at is not None and len(at) != len(axes):
            raise refuse("at", f"needs one value for each of the state's {len(axes)} dimensions")
        dimensions = []
        for index, (axis, seen) in enumerate(zip(axes, visited.T, strict=True)):
            low, high = _extent(axis, seen)
            held = at[index] if at else np.quantile(seen, 0.5, method="lower")
            if axis.discrete and not (low <= held <= high and held == int(held)):
                raise refuse("at", f"{axis.name} should be a whole number from {low:g} to {high:g}")
            dimensions.append(
                Dimension(name=axis.name, low=low, high=high, discrete=axis.discrete, held_at=held)
            )
        return dimensions

    def _q_values(self, positions: Positions) -> NDArray[np.float32]:
        """A stack of frames is filled with the same one, as at the start of an episode."""
        stack = self.config.observation.frame_stack
        parts = np.split(positions, range(_STATES_AT_ONCE, len(positions), _STATES_AT_ONCE))
        states = (self._layout.frames(part)[:, None].repeat(stack, 1) for part in parts)
        return np.concatenate(list(map(self.approximator.q_values, states)))

    def _optimum(self, solution: Solution, positions: Positions, q: NDArray[np.float32]) -> Optimum:
        layout, (best_q, reachable) = self._layout, solution
        everywhere = self._q_values(layout.positions(np.eye(layout.cells, dtype=np.uint8)))
        best_values = np.where(reachable, best_q.max(1), np.nan)
        is_optimal = np.isclose(best_q, best_values[:, None], rtol=0, atol=1e-7)
        cells = layout.cell_of(positions.reshape(-1, positions.shape[2])).reshape(positions.shape[:2])
        return Optimum(
            values=best_values[cells].tolist(),
            actions=[[np.flatnonzero(is_optimal[cell]).tolist() for cell in row] for row in cells],
            errors=(q.max(2) - best_values[cells]).tolist(),
            mean_error=float(np.abs(everywhere - best_q)[reachable].mean()),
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

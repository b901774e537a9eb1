"""How often each of qscope's 95% intervals holds the true value, on simulated scores. Prints Markdown.

python -m scripts.check_intervals [--trials 2000]
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import stats

from qscope.analysis import seeds
from qscope.analysis.curves import mean_and_band
from qscope.analysis.intervals import Array
from qscope.protocol.rest.comparison import Interval

# Each draws scores whose standard deviation is about 1.
DISTRIBUTIONS: dict[str, Callable[[np.random.Generator, int], Array]] = {
    "Normal": lambda rng, n: rng.normal(size=n),
    "Outliers": lambda rng, n: rng.standard_t(3, n) / 1.7,
    "Skewed": lambda rng, n: rng.exponential(size=n) - 1,
    "Capped": lambda rng, n: np.minimum(rng.normal(size=n), 0) / 0.58,
    "Two humps": lambda rng, n: 2 * (rng.random(n) < 0.7) + rng.normal(-1.4, 0.3, n),
    "Pass or fail": lambda rng, n: 2.5 * (rng.random(n) < 0.8) - 2,
}
POPULATION = 100_000  # seeds a game, from which the true value is taken

RunnerPool = Sequence[Array]


@dataclass(frozen=True)
class Statistic:
    """Both functions take one method's scores on each game, and a rival's."""

    interval: Callable[[RunnerPool, RunnerPool], Interval | None]
    truth: Callable[[RunnerPool, RunnerPool], float]


def _band(games: RunnerPool, _rivals: RunnerPool) -> Interval | None:
    _, _, [low], [high] = mean_and_band(games[0][:, None])
    return (low, high) if np.isfinite(low) else None


STATISTICS = {
    "Mean": Statistic(lambda a, _: seeds.mean_of_means(a).interval, lambda a, _: np.mean(a)),
    "Band": Statistic(_band, lambda a, _: np.mean(a)),
    "Difference": Statistic(
        lambda a, b: seeds.welch_difference(a[0], b[0]).interval, lambda a, b: np.mean(a) - np.mean(b)
    ),
    "Chance to win": Statistic(
        lambda a, b: seeds.probability_of_improvement(a, b).interval,
        lambda a, b: np.mean(np.greater(a, b) + np.equal(a, b) / 2),
    ),
    "IQM": Statistic(
        lambda a, _: seeds.interquartile_mean(a).interval, lambda a, _: stats.trim_mean(np.ravel(a), 0.25)
    ),
    "Median": Statistic(
        lambda a, _: seeds.median_of_means(a).interval, lambda a, _: np.median(np.mean(a, 1))
    ),
    "Optimality gap": Statistic(
        lambda a, _: seeds.optimality_gap(a).interval, lambda a, _: 1 - np.mean(np.minimum(a, 1))
    ),
}


@dataclass(frozen=True)
class Design:
    statistic: str
    games: int
    seeds: int
    rival_seeds: int | None = None

    def __str__(self) -> str:
        size = f"{self.games} games × {self.seeds}" if self.games > 1 else str(self.seeds)
        return f"{self.statistic} | {size}" + (f" against {self.rival_seeds}" if self.rival_seeds else "")


DESIGNS = [
    *(Design("Mean", 1, count) for count in (2, 3, 5, 10, 20)),
    *(Design("Band", 1, count) for count in (3, 5)),
    *(Design("Difference", 1, *counts) for counts in ((2, 2), (3, 3), (5, 5), (10, 10), (2, 10), (3, 5))),
    *(Design("Chance to win", *size) for size in ((1, 5, 5), (1, 10, 10), (2, 3, 3), (5, 2, 2), (5, 5, 5))),
    *(Design("IQM", 1, count) for count in (5, 10, 20)),
    *(
        Design(name, *size)
        for name in ("IQM", "Mean", "Median", "Optimality gap")
        for size in ((2, 2), (2, 3), (2, 5), (3, 3), (5, 2), (5, 5), (26, 3))
    ),
]


def draw(
    rng: np.random.Generator, distribution: str, games: int, count: int, is_rival: bool = False
) -> RunnerPool:
    """Human-normalised scores. Games differ in level and spread. The rival is worse and steadier."""
    levels = np.linspace(0.3, 1.5, games) - 0.1 * is_rival
    spreads = np.resize([0.2, 0.1, 0.3], games) / (1 + is_rival)
    noise = DISTRIBUTIONS[distribution](rng, games * count).reshape(games, count)
    return list(levels[:, None] + spreads[:, None] * noise)


@cache
def true_value(statistic: str, distribution: str, games: int) -> float:
    rng = np.random.default_rng(0)
    sides = [draw(rng, distribution, games, POPULATION, is_rival) for is_rival in (False, True)]
    return float(STATISTICS[statistic].truth(*sides))


def coverage(design: Design, distribution: str, trials: int) -> float | None:
    """The share that hold the true value, of the intervals that are given. None if none is."""
    rng = np.random.default_rng(1)
    truth = true_value(design.statistic, distribution, design.games)
    hits = []
    for _ in range(trials):
        ours = draw(rng, distribution, design.games, design.seeds)
        theirs = draw(rng, distribution, design.games, design.rival_seeds or 0, is_rival=True)
        if interval := STATISTICS[design.statistic].interval(ours, theirs):
            hits.append(interval[0] - 1e-9 <= truth <= interval[1] + 1e-9)
    return float(np.mean(hits)) if hits else None


def no_false_verdict(count: int, distribution: str, trials: int) -> float:
    """How often two variants that are really alike are found to have no clear difference."""
    rng = np.random.default_rng(1)
    differences = (
        seeds.welch_difference(*DISTRIBUTIONS[distribution](rng, 2 * count).reshape(2, count))
        for _ in range(trials)
    )
    return float(np.mean([seeds.direction(each) == "unclear" for each in differences]))


def print_row(heading: object, shares: Sequence[float | None]) -> None:
    cells = ["none" if share is None else f"{100 * share:.0f}" for share in shares]
    print(f"| {heading} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    print(f"| Figure | Seeds | {' | '.join(DISTRIBUTIONS)} |\n|{'---|' * (len(DISTRIBUTIONS) + 2)}")
    for design in DESIGNS:
        print_row(design, [coverage(design, name, trials) for name in DISTRIBUTIONS])
    for count in (3, 5):
        shares = [no_false_verdict(count, name, trials) for name in DISTRIBUTIONS]
        print_row(f"No false verdict | {count} against {count}", shares)


if __name__ == "__main__":
    main()

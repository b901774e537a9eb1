"""Holding what a network predicts in greedy play against the discounted rewards that really follow."""

import sys

import numpy as np

_MOST_STATES = 1500  # of each episode, from its start
_MOST_EXTRA_STEPS = 2000  # played past those states, to see what they were worth
_NEGLIGIBLE_WEIGHT = 0.01

Step = tuple[float, float, bool]  # max Q, the reward that followed, and whether that step was terminal


def discounted_returns(steps: list[Step], gamma: float) -> list[float]:
    """From each step on, as the learner counts: a lost life may end the sum."""
    returns, later = [], 0.0
    for _, reward, terminal in reversed(steps):
        later = reward + (0.0 if terminal else gamma * later)
        returns.append(later)
    return returns[::-1]


class ReturnComparison:
    """A state counts only if its future was observed: up to a terminal step, or until γᵏ is negligible.

    The network's own value may not stand in for the rest, or it would be compared with itself.
    """

    def __init__(self, gamma: float, time_limit: int) -> None:
        self._gamma = gamma
        enough = (steps for steps in range(1, _MOST_EXTRA_STEPS) if gamma**steps <= _NEGLIGIBLE_WEIGHT)
        self._horizon = next(enough, sys.maxsize)  # the rewards that make up all of a return that matters
        self._states = min(time_limit, _MOST_STATES)
        # By step of the episode: the sums of max Q and of the return, and how many episodes got there.
        self._sums = np.zeros((3, self._states))

    @property
    def steps_wanted(self) -> int:
        """Of each episode, which may take it past its time limit."""
        return self._states and self._states + min(self._horizon - 1, _MOST_EXTRA_STEPS)

    def add(self, steps: list[Step]) -> None:
        if not steps or not steps[-1][2]:
            # The same steps are left out of every episode. Keeping just those that happened to end
            # would select on the outcome, and make even the exact Q* look wrong.
            last_end = max((number for number, step in enumerate(steps, 1) if step[2]), default=0)
            self._states = min(self._states, max(last_end, len(steps) - self._horizon + 1))
        count = min(len(steps), self._states)
        predicted = [step[0] for step in steps[:count]]
        actual = discounted_returns(steps, self._gamma)[:count]
        self._sums[:, :count] += np.array([predicted, actual, [1] * count])

    def means(self) -> tuple[float, float] | tuple[None, None]:
        """Predicted Q and actual return; neither, if no state's future could be observed."""
        predicted, actual, count = self._sums[:, : self._states].sum(axis=1).tolist()
        return (predicted / count, actual / count) if count else (None, None)

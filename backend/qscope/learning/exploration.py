"""Choosing actions. Our own rules spend one uniform number an action, so the numbers can be made ahead."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qscope.config.methods import Noisy
from qscope.config.run import RunConfig
from qscope.envs.base import Observation
from qscope.learning import schedules
from qscope.learning.custom.parts import UserPart
from qscope.learning.networks.noisy import Noise
from qscope.learning.rng import Purpose, Uniforms

Choice = tuple[int, bool]  # the action, and whether it was exploratory
QValues = Callable[[], NDArray[np.float32]]  # a row for each environment, with −∞ for illegal actions


def epsilon_greedy(
    q_values: QValues, legal: Sequence[Sequence[int]], epsilon: float, uniforms: Sequence[float]
) -> list[Choice]:
    best = q_values().argmax(1).tolist() if max(uniforms) >= epsilon else []
    # A number below ε is still uniform below ε, so it picks the random action too.
    return [
        (actions[int(uniform / epsilon * len(actions)) % len(actions)], True)
        if uniform < epsilon
        else (best[index], False)
        for index, (uniform, actions) in enumerate(zip(uniforms, legal, strict=True))
    ]


def softmax(
    q_values: QValues, legal: Sequence[Sequence[int]], temperature: float, uniforms: Sequence[float]
) -> list[Choice]:
    """Boltzmann exploration. An action counts as exploratory when it is not the greedy one."""
    q = q_values().astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        cumulative = np.exp((q - q.max(1, keepdims=True)) / max(temperature, 1e-12)).cumsum(1)
    drawn = (cumulative[:, :-1] <= cumulative[:, -1:] * np.array(uniforms)[:, None]).sum(1)
    return list(zip(drawn.tolist(), (drawn != q.argmax(1)).tolist(), strict=True))


def noisy_greedy(q_values: QValues, noise: Noise) -> list[Choice]:
    """An action counts as exploratory when the network would not choose it without its noise."""
    plain = q_values().argmax(1)
    with noise:
        chosen = q_values().argmax(1)
    return list(zip(chosen.tolist(), (chosen != plain).tolist(), strict=True))


def explore_with(
    part: UserPart, states: Observation, q_values: NDArray[np.float32], level: float, rng: np.random.Generator
) -> list[Choice]:
    greedy, count = q_values.argmax(1).tolist(), q_values.shape[1]
    actions = part(states.copy(), q_values.copy(), level, rng).tolist()
    for action in actions:
        if type(action) is not int or not 0 <= action < count:
            raise part.error(f"chose {action!r}, and an action is a whole number from 0 to {count - 1}")
    if any(row[action] == -np.inf for row, action in zip(q_values, actions, strict=True)):
        raise part.error("chose an illegal action; those have a Q-value of −inf")
    return [(action, action != best) for action, best in zip(actions, greedy, strict=True)]


RULES = {"epsilon_greedy": epsilon_greedy, "softmax": softmax}


class Explorer:
    """A run's way to explore, at the level that its schedule gives."""

    def __init__(self, config: RunConfig, network: nn.Module | None = None) -> None:
        self._config, self._seed = config.exploration, config.seed
        self._steps_per_draw = config.num_envs * config.exploration.repeat
        self._uniforms = Uniforms(config.seed, Purpose.EXPLORATION, config.num_envs)
        custom = config.custom_parts().get("exploration")
        self.part = UserPart("exploration", custom) if custom else None
        self.noise = None
        self.rewarded_at = 0  # the step of the latest reward
        if network and config.exploration.kind == "noisy":
            self.noise = Noise(network, config.seed, Purpose.ACTING_NOISE, rows=config.num_envs)

    def level(self, step: int) -> float:
        """With no reward in sight, greedy play teaches nothing."""
        config, scheduled = self._config, schedules.exploration_level(self._config, step)
        if isinstance(config, Noisy) or not config.patience or step - self.rewarded_at < config.patience:
            return scheduled
        return max(config.start, scheduled)

    def state_dict(self) -> dict[str, Tensor]:
        return {"rewarded_at": torch.tensor(self.rewarded_at)}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.rewarded_at = int(state["rewarded_at"])

    def choose(
        self, step: int, states: Callable[[], Observation], q_values: QValues, legal: Sequence[Sequence[int]]
    ) -> list[Choice]:
        level, draw = self.level(step), step // self._steps_per_draw
        if self.noise:
            self.noise.draw(draw)
            return noisy_greedy(q_values, self.noise)
        if self.part:
            rng = np.random.default_rng((self._seed, Purpose.EXPLORATION, draw))
            return explore_with(self.part, states(), q_values(), level, rng)
        return RULES[self._config.kind](q_values, legal, level, self._uniforms.row(draw).tolist())

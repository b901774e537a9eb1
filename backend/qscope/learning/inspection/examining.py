"""A specimen's transitions, put through its networks again."""

import safetensors.torch
import torch
from torch import Tensor, nn

from qscope.envs.game import Game
from qscope.envs.layout import Layout
from qscope.learning import td
from qscope.learning.inspection.collecting import histogram
from qscope.learning.inspection.drawing import view_state
from qscope.learning.networks.building import build_network
from qscope.schema.config import RunConfig
from qscope.schema.inspection.parts import Source, Transition
from qscope.schema.inspection.replay import Replay
from qscope.schema.inspection.specimens import ReplaySpecimen, Specimen

_SURPRISES = 8


class Examination:
    """The TD rule, one line at a time, on the CPU and in float32. The game is only for drawing states."""

    def __init__(self, config: RunConfig, game: Game, specimen: Specimen) -> None:
        self.config, self._world, self.layout = config, game.world, Layout(game.world)
        self.drawn = drawn = specimen.drawn
        self.online = self.load(specimen.online)
        self.states, next_states = torch.tensor(drawn.states), torch.tensor(drawn.next_states)
        self.actions = torch.tensor(drawn.actions)[:, None]
        is_double = config.double and specimen.target is not None
        with torch.no_grad():
            self.q: Tensor = self.online(self.states)
            self._next_q = (self.load(specimen.target) if specimen.target else self.online)(next_states)
            self._next_q_online = self.online(next_states) if is_double else None
        chooser = self._next_q if self._next_q_online is None else self._next_q_online
        self._next_actions = chooser.argmax(1, keepdim=True)
        self._next_values = self._next_q.gather(1, self._next_actions)
        rewards, discounts = torch.tensor(drawn.rewards)[:, None], torch.tensor(drawn.discounts)[:, None]
        self.targets = td.td_target(rewards, discounts, self._next_values)
        self.td_errors = (self.targets - self.q.gather(1, self.actions))[:, 0]

    def load(self, weights: bytes) -> nn.Sequential:
        network = build_network(self.config, self._world.frame_spec, len(self._world.actions), blank=True)
        network.load_state_dict(safetensors.torch.load(weights))
        return network

    def transition(self, index: int) -> Transition:
        drawn = self.drawn
        return Transition(
            age=int(drawn.ages[index]),
            state=view_state(drawn.states[index], self.layout, pose=True),
            action=int(drawn.actions[index]),
            reward=float(drawn.rewards[index]),
            next_state=view_state(drawn.next_states[index], self.layout, pose=True),
            discount=float(drawn.discounts[index]),
            q_values=self.q[index].tolist(),
            next_q_target=self._next_q[index].tolist(),
            next_q_online=None if self._next_q_online is None else self._next_q_online[index].tolist(),
            next_action=int(self._next_actions[index]),
            next_value=float(self._next_values[index]),
            target=float(self.targets[index]),
            td_error=float(self.td_errors[index]),
            priority=None if drawn.priorities is None else float(drawn.priorities[index]),
        )


def examine_replay(config: RunConfig, game: Game, specimen: ReplaySpecimen, source: Source) -> Replay:
    examination, drawn = Examination(config, game, specimen), specimen.drawn
    sizes = examination.td_errors.abs()
    # A grid world repeats a transition hundreds of times, and one of each is enough.
    distinct: dict[tuple[bytes, int, bytes], int] = {}
    for index in sizes.argsort(descending=True, stable=True).tolist():
        key = drawn.states[index].tobytes(), drawn.actions[index], drawn.next_states[index].tobytes()
        distinct.setdefault(key, index)
        if len(distinct) == _SURPRISES:
            break
    return Replay(
        **dict(specimen.contents),
        source=source,
        examined=len(sizes),
        td_errors=histogram(sizes[: specimen.spread].numpy(), logarithmic=True),
        surprising=list(map(examination.transition, distinct.values())),
    )

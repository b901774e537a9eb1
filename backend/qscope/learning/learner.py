"""The parts of a run that an update needs; no environments."""

from typing import Protocol

import torch

from qscope.config.run import RunConfig
from qscope.envs.base import ObservationSpec
from qscope.learning import schedules
from qscope.learning.agent import Agent, UpdateStats
from qscope.learning.custom.parts import UserPart
from qscope.learning.fast.cuda_graph import graphed_update
from qscope.learning.fast.explicit import Explicit
from qscope.learning.hardware import computing, replay_device
from qscope.learning.replay.buffer import BufferLayout, ReplayBuffer
from qscope.learning.replay.samplers import SAMPLERS


class UpdateHook(Protocol):
    """Looks on from either side of an update, and must change nothing."""

    def before_update(self) -> None: ...

    def after_update(self, stats: UpdateStats) -> None: ...


class Learner:
    def __init__(self, config: RunConfig, spec: ObservationSpec, actions: int) -> None:
        self.config = config
        with computing(config):
            self.agent = agent = Agent(config, spec, actions)
        self.computing = computing(config, agent.halves.threads_each if agent.halves else None)
        self.replay_buffer = ReplayBuffer(
            config, spec, actions, replay_device(config, BufferLayout(config, spec).bytes)
        )
        self.sampler = SAMPLERS[config.replay.kind](config, self.replay_buffer)
        self.user_parts = [part for part in (agent.rule, agent.loss) if isinstance(part, UserPart)]
        self.hooks: list[UpdateHook] = []
        self.step = self.updates = 0
        self.first_step = 0  # where the replay began to fill: later than 0 in a fork of weights alone

        # A user's code may want autograd, or wait for the GPU, which neither shortcut allows.
        is_all_ours = isinstance(agent.online, Explicit) and not self.user_parts
        self._without_autograd = torch.inference_mode(is_all_ours)  # it costs time even when unused
        is_graphed = is_all_ours and self.replay_buffer.device.type == "cuda"
        self._update = (
            graphed_update(self._plain_update, self.replay_buffer.device)
            if is_graphed
            else self._plain_update
        )

    def can_learn(self, step: int) -> bool:
        is_warm = step - self.first_step >= self.config.learning_starts
        return is_warm and len(self.replay_buffer.live()) >= self.sampler.least

    def update(self, times: int = 1) -> list[UpdateStats]:
        self.replay_buffer.mirror()
        self.agent.optimizer.set_rate(schedules.learning_rate(self.config.optimizer, self.step))
        results = []
        with self._without_autograd:
            for _ in range(times):
                self.sampler.prepare(self.step, self.updates)
                for noise in self.agent.noises:
                    noise.draw(self.updates)
                for hook in self.hooks:
                    hook.before_update()
                results.append(self._update())
                for hook in self.hooks:
                    hook.after_update(results[-1])
                self.updates += 1
        return results

    def _plain_update(self) -> UpdateStats:
        """Sample, learn, reprioritise: tensors of fixed shape throughout, so a CUDA graph can capture it."""
        slots, loss_weights = self.sampler.draw()
        batch = self.replay_buffer.gather(slots)
        if (device := self.agent.online.device) != self.replay_buffer.device:
            batch, loss_weights = batch.to(device), loss_weights.to(device)
        stats = self.agent.learn(batch, loss_weights)
        self.sampler.update_priorities(slots, stats.errors if stats.surprises is None else stats.surprises)
        return stats

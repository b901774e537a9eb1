"""A full checkpoint as a learner on the CPU, with no games and only the frames that are asked for."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray

from qscope.envs.world import World
from qscope.learning import schedules
from qscope.learning.agent import Agent
from qscope.learning.inspection.collecting import Survey, check_size, collect_update
from qscope.learning.replay.memory import Memory
from qscope.learning.replay.samplers import SAMPLERS
from qscope.learning.snapshot import chunk_files, restore_learner
from qscope.schema.config import RunConfig
from qscope.schema.inspection.parts import InapplicableError
from qscope.schema.inspection.specimens import Specimen, UpdateSpecimen
from qscope.schema.manifest import Manifest

Plan = tuple[NDArray[np.int64], Callable[[], Specimen]]  # slots, and what to call once their frames are in


class StoredLearner:
    @staticmethod
    def first_files(manifest: Manifest) -> list[str]:
        return sorted(manifest.files.keys() - {name for _, name in chunk_files("frames", manifest.files)})

    def __init__(
        self, config: RunConfig, world: World, manifest: Manifest, files: Mapping[str, bytes]
    ) -> None:
        assert manifest.state is not None
        self.config = config = config.model_copy(update={"device": "cpu", "precision": "float32"})
        self._actions, self._chunks = len(world.actions), chunk_files("frames", manifest.files)
        self.step, self.updates = manifest.step, manifest.state["updates"]
        self._first_step = manifest.state["first_step"]
        self.agent = Agent(config, world.frame_spec, self._actions)
        self.memory = Memory(config, world.frame_spec, torch.device("cpu"))
        self.sampler = SAMPLERS[config.replay.kind](config, self.memory)
        restore_learner(self, manifest.state, files, files.__getitem__)

    def frame_files(self, slots: NDArray[np.int64]) -> list[tuple[int, str]]:
        """The chunks that hold these transitions' frames, each with its first row."""
        frames = self.memory.transitions.rows["frames"][slots]
        holding = np.searchsorted([first for first, _ in self._chunks], frames, "right") - 1
        return [self._chunks[index] for index in np.unique(holding)]

    def plan_survey(self) -> Plan:
        survey = Survey(self)
        return survey.slots, partial(survey.collect, self._actions)

    def plan_update(self) -> Plan:
        if not self.updates or len(self.memory.live()) < self.sampler.least:
            first = self._first_step + self.config.learning_starts
            raise InapplicableError(f"Learning had not started. The first update comes after step {first:,}.")
        check_size(self, self.config.batch_size)
        self.agent.optimizer.set_rate(schedules.learning_rate(self.config.optimizer, self.step))
        self.sampler.prepare(self.step, self.updates)
        slots, shares = self.sampler.draw()

        def collect() -> UpdateSpecimen:
            return collect_update(self, lambda: self.agent.learn(self.memory.gather(slots), shares))[1]

        return slots.numpy(), collect

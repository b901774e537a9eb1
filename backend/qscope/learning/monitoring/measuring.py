"""Metrics, gathered from outside the loop. Reading them never changes the run."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from qscope.config.methods import PrioritizedReplay
from qscope.envs.adapter.info import MOST_KEYS
from qscope.learning import schedules, td
from qscope.learning.agent import UpdateStats
from qscope.learning.heads.categorical import Categorical
from qscope.learning.heads.distribution import Distribution, split_head
from qscope.learning.networks.activations import ACTIVATIONS
from qscope.learning.networks.layers import layer_name
from qscope.learning.networks.noisy import NoisyLinear
from qscope.learning.networks.table import Table
from qscope.learning.replay.samplers import Prioritized
from qscope.learning.training import Step, Training
from qscope.protocol.workers.events import MetricPoint

_MOST_UNREAD_UPDATES = 512
_WINDOWS_PER_LAYER_READING = 10
_PROBE_STATES = 128
_LEVELS = {"epsilon_greedy": "epsilon", "softmax": "temperature", "custom": "exploration_level"}


class MetricWindow:
    """Collects steps, and summarises them when it is closed."""

    def __init__(self, training: Training) -> None:
        self._training = training
        self._values: defaultdict[str, list[float]] = defaultdict(list)
        self._updates: list[UpdateStats] = []
        self._start = training.step
        self._last_norm = 0.0
        self._counts_exploring = bool(training.holding or training.explorer.noise)  # no schedule tells
        self._info_names: set[str] = set()

    def add(self, step: Step) -> None:
        self._values["reward"].append(step.outcome.reward)
        if self._counts_exploring:
            self._values["explored"].append(step.choice[1])
        if step.updates:
            self._updates += step.updates
            if len(self._updates) >= _MOST_UNREAD_UPDATES:
                self._read_updates()
        if step.episode:
            self._values["episode_return"].append(step.episode.score)
            self._values["episode_length"].append(step.episode.length)
            for name, value in step.info.metrics() if step.info else ():
                if name in self._info_names or len(self._info_names) < 2 * MOST_KEYS:
                    self._info_names.add(name)
                    self._values[name].append(value)

    def close(self, seconds: float) -> list[MetricPoint]:
        """Points at the present step, for a window that took `seconds`; none for an empty one."""
        training, values = self._training, self._values
        config, step = training.config, training.step
        if step == self._start:
            return []
        self._read_updates()
        if level := _LEVELS.get(config.exploration.kind):
            values[level] = [training.explorer.level(step)]
        values["steps_per_second"] = [(step - self._start) / max(seconds, 1e-9)]
        for part in training.user_parts:
            for name, reported in part.take_metrics():
                values[name] += reported
        if "loss" in values:
            values["learning_rate"] = [schedules.learning_rate(config.optimizer, step)]
            if isinstance(config.replay, PrioritizedReplay):
                values["beta"] = [schedules.importance_exponent(config.replay, step)]
            assert config.metrics_every
            period = _WINDOWS_PER_LAYER_READING * config.metrics_every
            if step // period > self._start // period:
                values.update((name, [value]) for name, value in read_layers(training, self._last_norm))
        self._start, self._values = step, defaultdict(list)
        return [_summarize(name, step, samples) for name, samples in values.items()]

    def _read_updates(self) -> None:
        """One value of each metric for each update. This is the only place that waits for the device."""
        if not self._updates:
            return
        columns = zip(*self._updates, strict=True)
        q, errors, losses, surprises, loss_weights, norms = (_stack(column) for column in columns)
        self._updates.clear()
        if not len(losses):  # the fast path needs only their slopes
            losses = td.LOSSES[str(self._training.config.loss)](errors)
        sampler = self._training.sampler
        self._values["td_error"] += errors.abs().mean(1).tolist()
        self._values["loss"] += (losses * loss_weights).sum(1).tolist()
        self._values["q_value"] += q.mean(1).tolist()
        self._values["grad_norm"] += norms.tolist()
        self._last_norm = self._values["grad_norm"][-1]
        if isinstance(sampler, Prioritized):
            sizes = surprises if len(surprises) else errors
            self._values["priority"] += sampler.priorities(sizes.cpu()).mean(1).tolist()


def _stack(tensors: Sequence[Tensor | None]) -> Tensor:
    return torch.empty(0) if tensors[0] is None else torch.stack(tensors)  # type: ignore[arg-type]


def _summarize(name: str, step: int, samples: list[float]) -> MetricPoint:
    mean = sum(samples) / len(samples)
    if mean != mean:  # min and max would pass over a NaN
        return MetricPoint(name, step, mean, mean, mean, len(samples))
    low, high = float(min(samples)), float(max(samples))
    return MetricPoint(name, step, min(high, max(low, mean)), low, high, len(samples))


def read_layers(training: Training, grad_norm: float = 0.0) -> Iterator[tuple[str, float]]:
    """Each layer's norms at the last update, whose gradient was `grad_norm` long before it was clipped.

    Also what the network makes of a sample of the replay: its dead units, its favourite action's share,
    and how many of the states differ. A table may put different states in one row.
    """
    online, replay_buffer = training.agent.online, training.replay_buffer
    unclipped = max(1, grad_norm / (training.config.max_grad_norm or math.inf))
    spreads: dict[str, Tensor] = {}
    hooks = []
    for path, layer in online.network.named_modules():
        name = layer_name(path)
        weight, bias = getattr(layer, "weight", None), getattr(layer, "bias", None)
        if isinstance(weight, nn.Parameter) and weight.grad is not None:
            yield f"layer_weight_norm.{name}", float(weight.detach().norm())
            yield f"layer_grad_norm.{name}", float(weight.grad.norm()) * unclipped
            if isinstance(bias, nn.Parameter) and bias.grad is not None:  # ∂L/∂b is the batch's mean s
                yield f"layer_sensitivity.{name}", float(bias.grad.norm()) * unclipped
        if isinstance(layer, NoisyLinear):
            yield f"layer_noise.{name}", float(layer.weight_sigma.detach().abs().mean())
        if type(layer) in ACTIVATIONS.values():

            def note_spread(_layer: nn.Module, _input: object, output: Tensor, name: str = name) -> None:
                over = [axis for axis in range(output.ndim) if axis != 1]
                spreads[name] = output.amax(over) - output.amin(over)

            hooks.append(layer.register_forward_hook(note_spread))

    live = replay_buffer.live()
    slots = (
        np.linspace(live.start, live.stop - 1, _PROBE_STATES).astype(np.int64)
        % replay_buffer.transitions.size
    )
    replay_buffer.mirror()
    batch = replay_buffer.gather(torch.from_numpy(slots).to(replay_buffer.device)).to(online.device)
    states = batch.states
    with torch.no_grad(), torch.random.fork_rng(devices=[]):  # a user's network may draw numbers
        body, head = split_head(online.network)
        outputs = body(states)
        q = td.legal_only(head(outputs) if head else outputs, batch.masks)
    for hook in hooks:
        hook.remove()
    yield "top_action_share", int(q.argmax(1).bincount().max()) / len(q)
    if head:
        yield from _read_returns(head, outputs, batch.masks, q.argmax(1))
    yield "distinct_states.observed", len({state.tobytes() for state in states.cpu().numpy()})
    if isinstance(table := online.network[0], Table):
        yield "distinct_states.table", len(set(table.rows_of(states).tolist()))
    for name, spread in spreads.items():
        yield f"dead_units.{name}", float((spread < 1e-6).float().mean())


def _read_returns(
    head: Distribution, outputs: Tensor, masks: Tensor | None, greedy: Tensor
) -> Iterator[tuple[str, float]]:
    spreads = head.returns(head.by_action(outputs)).deviation()
    yield "return_spread.safest", -float(td.legal_only(-spreads, masks).amax(1).mean())
    yield "return_spread.riskiest", float(td.legal_only(spreads, masks).amax(1).mean())
    if isinstance(head, Categorical):
        probabilities = head.returns(head.of_actions(outputs, greedy)).probabilities.mean(0)
        yield "edge_mass.low", float(probabilities[0])
        yield "edge_mass.high", float(probabilities[-1])

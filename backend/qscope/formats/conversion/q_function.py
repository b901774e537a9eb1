"""A user's module as a function from observations to Q-values, which leaves no trace on the module."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from copy import deepcopy
from itertools import product
from typing import Any

import numpy as np
import torch
from gymnasium import Space, spaces
from torch import Tensor, nn

from qscope.errors import refuse
from qscope.formats.conversion.randomness import preserving_randomness
from qscope.user_code import summarize

Preprocess = Callable[[Any], Any]
Encode = Callable[[Sequence[Any]], Any]  # observations → the module's input

_HUGE = 1e6  # some spaces give the largest float as a bound


def sample_observations(space: Space[Any], count: int) -> list[Any]:
    space = deepcopy(space)  # its generator is the user's
    if isinstance(space, spaces.Box) and space.dtype.kind == "f":
        low, high = (
            np.where(abs(each) > _HUGE, np.copysign(np.inf, each), each) for each in (space.low, space.high)
        )
        space = spaces.Box(low, high, dtype=space.dtype.type)
    space.seed(0)
    return [space.sample() for _ in range(count)]


def _for_evaluation(module: nn.Module) -> nn.Module:
    """A twin in eval mode, which shares the parameters. Whatever else a forward pass changes is its own."""
    if isinstance(module, torch.jit.ScriptModule):
        return deepcopy(module).eval()
    twin = object.__new__(type(module))
    vars(twin).update(
        vars(module),
        training=False,
        _forward_hooks={},
        _compiled_call_impl=None,
        _parameters=dict(module._parameters),
        _buffers={name: each if each is None else each.clone() for name, each in module._buffers.items()},
        _modules={
            name: None if each is None else _for_evaluation(each) for name, each in module._modules.items()
        },
    )
    return twin


def _join(inputs: Sequence[Any], join: Callable[[list[Tensor]], Tensor]) -> Any:
    if isinstance(inputs[0], Mapping):
        return {key: _join([each[key] for each in inputs], join) for key in inputs[0]}
    return join([each if isinstance(each, Tensor) else torch.tensor(np.array(each)) for each in inputs])


def _encodings(space: Space[Any], preprocess: Preprocess | None) -> Iterator[Encode]:
    """The ways in which a module might take a batch, the likeliest first."""
    if preprocess:
        yield lambda batch: _join([preprocess(deepcopy(each)) for each in batch], torch.cat)
        yield lambda batch: _join([preprocess(deepcopy(each)) for each in batch], torch.stack)
        return
    if isinstance(space, spaces.Box):
        yield lambda batch: torch.from_numpy(np.array(batch, np.float32))
    yield lambda batch: torch.from_numpy(
        np.array([spaces.flatten(space, each) for each in batch], np.float32)
    )
    yield lambda batch: _join(batch, torch.stack)
    yield lambda batch: torch.from_numpy(np.array(batch, np.float32).reshape(len(batch), -1))


class QFunction:
    """Raises InputError unless the module gives one value for each action."""

    def __init__(
        self, module: nn.Module, space: Space[Any], actions: int, preprocess: Preprocess | None
    ) -> None:
        if not isinstance(module, nn.Module):
            raise refuse("q_network", f"should be a torch.nn.Module, not {type(module).__name__}")
        if preprocess is not None and not callable(preprocess):
            raise refuse("preprocess", "should be a function from an observation to the network's input")
        if any(map(nn.parameter.is_lazy, module.parameters())):
            raise refuse("q_network", "its lazy layers have no weights yet; call it once before watching it")
        module = getattr(module, "_orig_mod", module)  # from inside torch.compile
        is_parallel = isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel)
        self._module: nn.Module = module.module if is_parallel else module  # type: ignore[assignment]
        self._actions = actions
        self._find_encoding(space, preprocess)

    def _find_encoding(self, space: Space[Any], preprocess: Preprocess | None) -> None:
        observations, wrong_outputs, errors = sample_observations(space, 3), [], []
        for self._takes_batches, self._encode in product((True, False), _encodings(space, preprocess)):
            try:
                q_values = self(observations)
            except _OutputError as error:
                wrong_outputs.append(str(error))
            except Exception as error:
                errors.append(summarize(error))
            else:
                return self._avoid_batches_if_they_differ(observations, q_values)
        if wrong_outputs:
            raise refuse("q_network", wrong_outputs[0])
        advice = "check `preprocess`" if preprocess else "pass `preprocess`, a function that makes its input"
        shown = f"of shape {list(space.shape)}" if space.shape else f"from {space!s:.100}"
        raise refuse("q_network", f"it failed on an observation {shown}, with {errors[0]:.300}; {advice}")

    def _avoid_batches_if_they_differ(self, observations: Sequence[Any], batched: Tensor) -> None:
        """A dueling head may subtract the whole batch's mean. The loop acts on one observation at a time."""
        with suppress(Exception):
            alone = torch.cat([self([each]) for each in observations])
            self._takes_batches &= torch.allclose(alone, batched, rtol=1e-2, atol=1e-4, equal_nan=True)

    def __call__(
        self, observations: Sequence[Any], tracer: AbstractContextManager[Any] | None = None
    ) -> Tensor:
        """[observation, action], as float32 on the CPU. `tracer` is entered around each forward pass."""
        module = _for_evaluation(self._module)
        like = next(module.parameters(), torch.empty(0))
        self.is_exact = like.device.type == "cpu" and like.element_size() >= 4
        batches = [observations] if self._takes_batches else [[each] for each in observations]

        def placed(given: Any) -> Any:
            if isinstance(given, Mapping):
                return {key: placed(each) for key, each in given.items()}
            return given.to(like.device, like.dtype if given.is_floating_point() else None)

        rows = []
        with preserving_randomness(module.modules(), like.device), torch.no_grad():
            for batch in batches:
                inputs = placed(self._encode(batch))
                with tracer or nullcontext():
                    outputs = module(inputs)
                rows.append(self._as_rows(outputs, len(batch)))
        return torch.cat(rows).to("cpu", torch.float32)

    def _as_rows(self, outputs: object, count: int) -> Tensor:
        if not isinstance(outputs, Tensor):
            raise _OutputError(
                f"it returns a {type(outputs).__name__}, and should return a tensor of Q-values"
            )
        if outputs.numel() != count * self._actions or outputs.shape[-1:] != (self._actions,):
            raise _OutputError(
                f"its output for {count} observation{'s' * (count > 1)} has shape {list(outputs.shape)}, "
                f"and the environment has {self._actions} actions"
            )
        return outputs.reshape(count, -1)


class _OutputError(ValueError):
    pass

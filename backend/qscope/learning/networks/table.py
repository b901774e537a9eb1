"""Tabular Q: a linear model on the one-hot of the whole state, stored as one row for each state."""

import math

import torch
from torch import Tensor, nn

from qscope.config.limits import MAX_TABLE_ENTRIES
from qscope.config.networks import TabularNetwork
from qscope.envs.base import ObservationSpec
from qscope.errors import refuse

UNBOUNDED_RANGE = 3.0


class Table(nn.Module):
    """A state's row is a mixed-radix number with one digit for each feature."""

    low: Tensor
    width: Tensor
    last_bin: Tensor
    place: Tensor

    def __init__(self, config: TabularNetwork, spec: ObservationSpec, stack: int, actions: int) -> None:
        super().__init__()
        _check_size(config, spec, stack, actions)
        ranges = iter(_ranges(config, spec) * stack)
        columns: list[tuple[float, float, int, int]] = []
        rows = 1
        for feature in spec.features * stack:
            if feature.categories:  # each one-hot column is a 0-or-1 digit, worth its own category
                columns += [(-0.5, 1, 1, rows * category) for category in range(feature.categories)]
            else:
                low, high = next(ranges)
                columns.append((low, (high - low) / config.bins, config.bins - 1, rows))
            rows *= feature.categories or config.bins
        for name, values in zip(
            ("low", "width", "last_bin", "place"), zip(*columns, strict=True), strict=True
        ):
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)
        self.weight = nn.Parameter(torch.zeros(rows, actions))

    def rows_of(self, states: Tensor) -> Tensor:
        digits = ((states.flatten(1) - self.low) / self.width).nan_to_num_().floor_().clamp_min_(0)
        return (torch.minimum(digits, self.last_bin) * self.place).sum(1).long()

    def forward(self, states: Tensor) -> Tensor:
        return self.weight.index_select(0, self.rows_of(states))


def _ranges(config: TabularNetwork, spec: ObservationSpec) -> list[tuple[float, float]]:
    continuous = [feature for feature in spec.features if not feature.categories]
    if config.ranges is None:
        ranges = []
        for low, high, _ in continuous:
            if low < -1e30:
                low = min(-UNBOUNDED_RANGE, high - UNBOUNDED_RANGE)
            ranges.append((low, high if low < high < 1e30 else max(UNBOUNDED_RANGE, low + UNBOUNDED_RANGE)))
        return ranges
    if len(config.ranges) != len(continuous):
        cause = f"has {len(config.ranges)} ranges, and the state has {len(continuous)} continuous features"
        raise refuse("network.ranges", cause)
    if any(low >= high for low, high in config.ranges):
        raise refuse("network.ranges", "each range should be [low, high], with low below high")
    return config.ranges


def _check_size(config: TabularNetwork, spec: ObservationSpec, stack: int, actions: int) -> None:
    radixes = [256] * spec.bytes if spec.is_picture else [f.categories or config.bins for f in spec.features]
    digits = stack * sum(map(math.log10, radixes))
    if digits + math.log10(actions) > math.log10(MAX_TABLE_ENTRIES) or spec.is_picture:
        rows = f"{math.prod(radixes) ** stack:,}" if digits < 15 else f"about 10^{digits:,.0f}"
        raise refuse(
            "network.kind" if spec.is_picture else "network.bins",
            f"a table would need {rows} states × {actions} values, and the limit is {MAX_TABLE_ENTRIES:,} "
            "entries; use fewer bins or frames, or a network that generalises",
        )

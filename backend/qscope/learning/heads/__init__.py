"""A head decides what the network's outputs mean, and so its loss. A scalar head's are the Q-values."""

from collections.abc import Callable
from typing import Any

from qscope.config.run import RunConfig
from qscope.learning.heads.categorical import Categorical
from qscope.learning.heads.distribution import Distribution
from qscope.learning.heads.quantile import Quantile

DISTRIBUTIONS: dict[str, Callable[[Any], Distribution]] = {"categorical": Categorical, "quantile": Quantile}


def make_distribution(config: RunConfig) -> Distribution | None:
    make = DISTRIBUTIONS.get(config.head.kind)
    return make(config.head) if make else None

"""The `head` section: what the network says about each action."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from qscope.config.limits import MAX_ATOMS
from qscope.config.networks import Bound
from qscope.config.section import Section, as_validation_errors
from qscope.errors import refuse


class ScalarHead(Section):
    """One number for each action: its expected return."""

    kind: Literal["scalar"] = "scalar"
    normalize: bool = False
    """Multiply the network's outputs by a scale that follows the returns seen. With Adam and MSE, learning
    then goes the same whatever the rewards' units."""


class CategoricalHead(Section):
    """The chance of each of a row of evenly spaced returns (C51; Bellemare et al. 2017)."""

    kind: Literal["categorical"] = "categorical"
    atoms: int = Field(51, ge=2, le=MAX_ATOMS)
    """How many returns are in the row."""
    low: Bound | None = None
    """The lowest of them. With null here and for high, the range follows the returns that are seen."""
    high: Bound | None = None
    """The highest. ±10 suits only clipped rewards."""

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        with as_validation_errors():
            if (self.low is None) != (self.high is None):
                raise refuse("low" if self.low is None else "high", "give both ends of the range, or neither")
            low, high = self.low or 0.0, self.high or 0.0
            # Otherwise float32 could not tell the atoms apart.
            if self.low is not None and high - low <= 1e-3 * max(abs(low), abs(high), 1e-27):
                raise refuse("high", f"should be well above head.low, which is {low:g}")
        return self


class QuantileHead(ScalarHead):
    """Equally likely returns, placed wherever they fit best (QR-DQN; Dabney et al. 2018)."""

    kind: Literal["quantile"] = "quantile"  # type: ignore[assignment]
    quantiles: int = Field(32, ge=1, le=MAX_ATOMS)
    """How many. An update's cost grows with the square of this."""
    kappa: float = Field(0.0, ge=0, le=1e6)
    """Errors below this, in the rewards' units, are squared, which blurs the distribution by as much.
    0 finds the true quantiles, and the paper takes 1."""


HeadConfig = Annotated[ScalarHead | CategoricalHead | QuantileHead, Field(discriminator="kind")]

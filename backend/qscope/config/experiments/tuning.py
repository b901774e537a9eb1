"""The space that Tune searches for a run: the few settings on which DQN most depends."""

from qscope.config.experiments.search import Range, Space
from qscope.config.methods import HardTarget, SoftTarget
from qscope.config.run import RunConfig

# Where Adam and RMSProp usually do well. The rate of SGD, or of a table, has no usual size.
_USUAL_RATES = {"mlp": (1e-4, 1e-2), "cnn": (3e-5, 2e-3)}


def space_around(config: RunConfig) -> Space:
    """It always holds the run's own values.

    Exploration is left out: trials are pruned by their training scores, which flatter one that explores less.
    """
    rate = config.optimizer.lr
    low, high = rate / 10, min(rate * 10, 1)
    if config.optimizer.kind != "sgd":
        low, high = _USUAL_RATES.get(config.network.kind, (low, high))
    space: Space = {
        "optimizer.lr": Range(
            low=min(float(f"{low:.2g}"), rate), high=max(float(f"{high:.2g}"), rate), log=True
        ),
        "gamma": sorted({0.9, 0.95, 0.98, 0.99, 0.995, config.gamma}),
        "n_step": sorted({1, 3, 5, 10, config.n_step}),
    }
    if config.train_every > 1:
        space["train_every"] = sorted({max(1, config.train_every // divisor) for divisor in (1, 2, 4)})
    if isinstance(target := config.target, HardTarget):
        most = max(target.every, min(target.every * 4, config.total_steps // 10), 2)
        space["target.every"] = Range(low=max(1, target.every // 8), high=most, log=True)
    elif isinstance(target, SoftTarget):
        space["target.tau"] = Range(low=target.tau / 4, high=min(target.tau * 8, 1.0), log=True)
    return space

"""Values that change with the step count, and with nothing else."""

from qscope.config.methods import ExplorationConfig, LearningRate, Noisy, PrioritizedReplay
from qscope.config.run import RunConfig


def linear(start: float, end: float, steps: int, step: int) -> float:
    if step >= steps:
        return end
    return start if step <= 0 else start + (end - start) * step / steps


def exploration_level(config: ExplorationConfig, step: int) -> float:
    """ε, or the softmax temperature. Noisy layers take the place of both."""
    if isinstance(config, Noisy):
        return 0.0
    return linear(config.start, config.end, config.steps, step - config.delay)


def learning_rate(config: LearningRate, step: int) -> float:
    assert config.decay_steps
    step = max(0, step - config.delay)
    match config.schedule:
        case "constant":
            return config.lr
        case "linear":
            return config.lr * linear(1, config.final_fraction, config.decay_steps, step)
        case "inverse":
            return config.lr / (1 + (1 / config.final_fraction - 1) * step / config.decay_steps)


def importance_exponent(config: PrioritizedReplay, step: int) -> float:
    """β"""
    assert config.beta_steps
    return linear(config.beta, 1, config.beta_steps, step - config.beta_delay)


def n_step(config: RunConfig, step: int) -> int:
    if not config.final_n_step or config.final_n_step >= config.n_step:
        return config.n_step
    return round(linear(config.n_step, config.final_n_step, config.n_step_decay_steps, step))

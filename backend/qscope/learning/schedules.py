"""Values that change with the step count, and with nothing else."""

from qscope.config.methods import ExplorationConfig, LearningRate, Noisy, PrioritizedReplay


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

"""Train a DQN agent and watch it learn."""

from qscope.registry import register_exploration, register_loss, register_rule

__all__ = ["register_exploration", "register_loss", "register_rule"]

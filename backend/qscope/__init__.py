"""Train a DQN agent and watch it learn."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qscope.registry import register_exploration, register_loss, register_rule

if TYPE_CHECKING:
    from qscope.watching.run import watch

__all__ = ["register_exploration", "register_loss", "register_rule", "watch"]


def __getattr__(name: str) -> Any:
    """`watch` and `sb3` need torch, so they are loaded on first use."""
    if name == "watch":
        return import_module("qscope.watching.run").watch
    if name == "sb3":
        return import_module("qscope.sb3")
    raise AttributeError(f"module 'qscope' has no attribute {name!r}")

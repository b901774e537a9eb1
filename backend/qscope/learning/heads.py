"""A head decides what the network's output means, and so its last layers, its targets and its loss."""

from dataclasses import dataclass
from functools import partial

from torch import nn

from qscope.config.methods import CustomRule, NoTarget
from qscope.config.networks import LinearNetwork
from qscope.config.run import RunConfig
from qscope.learning import td
from qscope.learning.custom.parts import UserPart
from qscope.learning.networks.layers import Dueling, SharedBias


@dataclass(frozen=True)
class ScalarHead:
    """One number for each action: its expected return."""

    config: RunConfig

    def layers(self, network: LinearNetwork, inputs: int, actions: int) -> dict[str, nn.Module]:
        """From the last hidden layer to Q-values."""
        outputs, has_bias = actions + network.dueling, not network.shared_bias
        layers: dict[str, nn.Module] = {"head": nn.Linear(inputs, outputs, has_bias, device="meta")}
        if network.dueling:
            layers["dueling"] = Dueling(actions)
        if network.shared_bias:
            layers["shared"] = SharedBias()
        return layers

    def rule(self) -> td.Rule:
        config, rule = self.config, self.config.rule
        if isinstance(rule, CustomRule):
            return UserPart("rule", rule)
        # With no target network there is only one opinion, and Double DQN is plain Q-learning.
        if rule.kind == "q_learning" and config.double and not isinstance(config.target, NoTarget):
            return td.double_q_learning
        return partial(td.RULES[rule.kind], **rule.model_dump(exclude={"kind"}))

    def loss(self) -> td.Loss:
        if not isinstance(self.config.loss, str):
            return UserPart("loss", self.config.loss)
        of_errors = td.LOSSES[self.config.loss]
        return lambda batch, online, y: of_errors(td.q_of(online(batch.states), batch.actions) - y)


def make_head(config: RunConfig) -> ScalarHead:
    """The one place where the network, the trainer and the views get their head."""
    return ScalarHead(config)

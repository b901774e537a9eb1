from queue import SimpleQueue
from types import SimpleNamespace

from qscope.protocol.stream import StepRequest
from qscope.protocol.workers.commands import Control, Play, Policy
from qscope.workers.inference.process import InferenceWorker
from tests.learning.helpers import config_of


def test_the_owners_game_waits_for_at_most_one_of_the_audiences_and_those_take_turns():
    inbox, frames = SimpleQueue(), []
    channel = SimpleNamespace(
        receive=lambda timeout: None if inbox.empty() else inbox.get(), send=frames.append
    )
    player, untrained = InferenceWorker(channel), Policy(config_of(), 0, None, None)
    for name in "abcO":
        inbox.put(Play(name, untrained, speed=0, for_owner=name == "O"))
        for _ in range(4):
            inbox.put(Control(name, StepRequest(type="step")))
    for _ in range(4):
        player.tick()
    assert "".join(frame.session for frame in frames) == "OaObOcOabc"

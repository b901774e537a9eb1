import pytest

from qscope.learning.planning import plan, plan_fork

PAPERS = {"human": 14.6, "DQN (2015)": 18.9, "Double DQN (2016)": 20.9}
DOPAMINE = {"DQN (Dopamine)": 16.6, "Rainbow (Dopamine)": 20.2}


@pytest.mark.parametrize(
    ("settings", "sticky", "published"),
    [
        ({"env": "ALE/Pong-v5"}, 0.25, DOPAMINE),
        ({"env": "ALE/Pong-v5", "preset": "plain"}, 0.25, DOPAMINE),
        ({"env": "ALE/Pong-v5", "observation": {"kind": "state"}}, 0.25, DOPAMINE),
        ({"env": "PongNoFrameskip-v0"}, 0.25, DOPAMINE),
        ({"env": "PongNoFrameskip-v4"}, 0, PAPERS),
        ({"env": "ALE/Pong-v5", "preset": "dqn-2015"}, 0, PAPERS),
        ({"env": "ALE/Pong-v5", "atari": {"sticky_actions": 0}}, 0, PAPERS),
        ({"env": "ALE/Pong-v5", "atari": {"sticky_actions": 0.1}}, 0.1, {}),
        ({"env": "ALE/Pong-v5", "atari": {"max_frames": 600}}, 0.25, {}),
        ({"env": "ALE/Pong-v5", "env_kwargs": {"difficulty": 1}}, 0.25, {}),
    ],
)
def test_the_id_decides_and_only_scores_got_under_that_protocol_are_offered(settings, sticky, published):
    planned = plan(settings)
    assert planned.config.atari.sticky_actions == sticky
    assert planned.environment.reference.published == published


def test_a_fork_to_another_id_follows_it_unless_stickiness_was_chosen():
    def sticky_after(**settings):
        parent = plan({"env": "ALE/Pong-v5", **settings}).config
        return plan_fork(parent, 0, {"env": "PongNoFrameskip-v4"}).config.atari.sticky_actions

    assert (sticky_after(), sticky_after(atari={"sticky_actions": 0.1})) == (0, 0.1)


def test_dopamines_curves_come_only_with_sticky_actions():
    curves = plan({"env": "ALE/Pong-v5"}).environment.reference.curves
    assert {name: (curve.steps[0], curve.steps[-1], curve.scores[-1]) for name, curve in curves.items()} == {
        name: (250_000, 49_750_000, score) for name, score in DOPAMINE.items()
    }
    assert plan({"env": "PongNoFrameskip-v4"}).environment.reference.curves == {}

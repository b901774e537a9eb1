import pytest
import torch
from sb3_contrib import QRDQN
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env

import qscope
from qscope.errors import InputError
from tests.watching.test_watch import replayed


@pytest.mark.parametrize(("algorithm", "env", "copies"), [(DQN, "Taxi-v4", 2), (QRDQN, "CartPole-v1", 1)])
def test_a_model_is_watched_and_learns_as_it_would_have(server, algorithm, env, copies):
    def trained(callback):
        options = {"net_arch": [8]} | ({"n_quantiles": 3} if algorithm is QRDQN else {})
        model = algorithm(
            "MlpPolicy", make_vec_env(env, copies), buffer_size=500, policy_kwargs=options, seed=0
        )
        return model.learn(480, callback)

    callback = qscope.sb3.Watch(url=server.url, token=server.token)
    unwatched, model = trained(None), trained(callback)
    torch.testing.assert_close(model.policy.state_dict(), unwatched.policy.state_dict(), rtol=0, atol=0)
    run = callback.run.refresh()
    assert (run.info.step, run.info.config.replay.capacity) == (480, 500)
    scores = [each["r"] for each in model.ep_info_buffer]
    assert run.episodes()["return"] == scores
    assert {"loss", "epsilon", "td_error"} <= set(run.metrics()["metric"])
    assert replayed(server, run, 0)["score"] == scores[0]
    observation = model._last_obs[0]
    assert run.agent().act(observation) == model.predict(observation, deterministic=True)[0]


def test_a_model_with_no_q_network_is_refused():
    with pytest.raises(InputError, match="PPO has no Q-network"):
        PPO("MlpPolicy", "CartPole-v1").learn(1, qscope.sb3.Watch())

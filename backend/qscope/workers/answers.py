"""The player's answers to the server's questions."""

import random
from contextlib import closing
from functools import cache
from typing import Any

import numpy as np
import safetensors.torch

from qscope.envs.catalogue import list_environments
from qscope.envs.game import Game, make_world
from qscope.envs.pictures import encode
from qscope.learning.evaluation import evaluate
from qscope.learning.hardware import explain_unusable_gpu, list_gpus
from qscope.learning.networks.approximator import Approximator
from qscope.learning.planning import plan, plan_fork
from qscope.schema import commands
from qscope.schema.exchange import ExchangeQuestion
from qscope.schema.inspection.questions import Inspection
from qscope.schema.problems import refuse
from qscope.workers.exchange import answer_exchange
from qscope.workers.inspecting import inspect
from qscope.workers.jobs import Job
from qscope.workers.policies import PolicyCache

_STATES_AT_ONCE = 256
_THUMBNAIL_MOVES = 60  # enough to get past an Atari game's empty first screen
_catalogue = cache(list_environments)


def answer(question: commands.Question[Any], policies: PolicyCache) -> Job[Any]:
    """A quick question is answered with no yield."""
    match question:
        case commands.ListEnvironments():
            return _catalogue()
        case commands.ExplainUnusableGpu():
            return explain_unusable_gpu()
        case commands.ListGpus():
            return list_gpus()
        case commands.CheckConfig(request, cores):
            return plan(request, cores)
        case commands.CheckFork(parent, step, changes, cores):
            return plan_fork(parent, step, changes, cores)
        case commands.BuildFirstWeights(config):
            return safetensors.torch.save(policies.get(commands.Policy(config, step=0)).weights())
        case commands.ComputeQValues(policy):
            approximator = policies.get(policy)
            with policies.games.borrow(policy.config) as game:
                return _q_values(question, game, approximator)
        case commands.DrawThumbnail(env):
            yield None
            return _thumbnail(env)
        case commands.Evaluate(policy, episodes, seed, epsilon, measure_bias, most_steps):
            yield None  # quick questions go first
            approximator = policies.get(policy)
            seeds, gamma = range(seed, seed + episodes), policy.config.gamma if measure_bias else None
            with closing(make_world(policy.config)) as world:
                game = Game(policy.config, world, keeps_moves=False)
                return (yield from evaluate(game, approximator, seeds, epsilon, gamma, most_steps))
        case Inspection():
            return (yield from inspect(question, policies))
        case ExchangeQuestion():
            return (yield from answer_exchange(question, policies))
    raise TypeError(f"no answer to {type(question).__name__}")


def _q_values(question: commands.ComputeQValues, game: Game, approximator: Approximator) -> list[list[float]]:
    states = []
    for index, observation in enumerate(question.observations):
        try:
            states.append(game.state_of(observation))
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            cause = f"is not an observation of {question.policy.config.env}: {error}"
            raise refuse(f"observations.{index}", cause[:300]) from error
    batches = (
        np.array(states[start : start + _STATES_AT_ONCE]) for start in range(0, len(states), _STATES_AT_ONCE)
    )
    return [row for batch in batches for row in approximator.q_values(batch).tolist()]


def _thumbnail(env: str) -> bytes:
    config = plan({"env": env, "device": "cpu"}).config
    game, chance = Game(config), random.Random(0)
    with closing(game.world):
        game.reset(0)
        for _ in range(_THUMBNAIL_MOVES if config.atari else 0):
            game.step(chance.randrange(len(game.world.actions)))
        return encode(game.world.render(), lossless=True)

"""The player's answers to the questions behind the views."""

from itertools import chain, repeat
from typing import Any, get_args

import torch

from qscope.envs.game import Game
from qscope.learning.inspection.drawing import as_url
from qscope.learning.inspection.examining import examine_replay
from qscope.learning.inspection.network import describe_network
from qscope.learning.inspection.sitting import Sitting
from qscope.learning.inspection.stored import StoredLearner
from qscope.learning.inspection.update import OpenedUpdate
from qscope.learning.inspection.value_map import Surveyor
from qscope.learning.networks.approximator import Approximator
from qscope.schema.events import Episode
from qscope.schema.inspection import questions
from qscope.schema.inspection.games import MAX_MOVES, GameRequest, Moment, Trace
from qscope.schema.inspection.moments import Extra
from qscope.schema.inspection.parts import InapplicableError
from qscope.schema.problems import refuse
from qscope.workers.frames import Camera, Scene, picture_of
from qscope.workers.jobs import Job, read_file
from qscope.workers.policies import PolicyCache


def inspect(question: questions.Inspection[Any], policies: PolicyCache) -> Job[Any]:
    if isinstance(question, questions.OfPolicy):
        approximator = policies.get(question.policy)
        with policies.games.borrow(question.policy.config) as game:
            return (yield from _of_policy(question, game, approximator))
    assert isinstance(question, questions.OfFullState | questions.OfUpdate | questions.ExamineReplay)
    with policies.games.borrow(question.config) as game:
        match question:
            case questions.OfFullState():
                return (yield from _collect(question, game))
            case questions.ExamineReplay(config, source, specimen):
                return examine_replay(config, game, specimen, source)
            case questions.OpenUpdate(config, source, specimen, offset, limit):
                return OpenedUpdate(config, game, specimen, source).overview(offset, limit)
            case questions.Backpropagate(config, source, specimen, sample):
                return OpenedUpdate(config, game, specimen, source).backprop(sample)
    raise TypeError(f"no answer to {type(question).__name__}")


def _of_policy(question: questions.OfPolicy[Any], game: Game, approximator: Approximator) -> Job[Any]:
    config = question.policy.config
    match question:
        case questions.MapValues():
            surveyor = Surveyor(config, game, approximator)
            return (yield from surveyor.map(question.plane, question.episodes, question.source))
        case questions.TraceGame():
            return (yield from _trace(question, game, approximator))
        case questions.ShowMoment():
            return (yield from _moment(question, game, approximator))
    game.reset(0)
    return describe_network(approximator.network, torch.tensor(game.state), question.source)


def _collect(question: questions.OfFullState[Any], game: Game) -> Job[Any]:
    manifest, files = question.manifest, {}
    for name in StoredLearner.first_files(manifest):
        files[name] = yield from read_file(manifest, name)
    learner = StoredLearner(question.config, game.world, manifest, files)
    slots, collect = (
        learner.plan_update() if isinstance(question, questions.CollectUpdate) else learner.plan_survey()
    )
    for first, name in learner.frame_files(slots):
        learner.memory.frames.load(first, (yield from read_file(manifest, name)))
    return collect()


def _trace(question: questions.TraceGame, game: Game, approximator: Approximator) -> Job[Trace]:
    wanted = question.game
    start = wanted if isinstance(wanted, Episode) else wanted.seed
    sitting = Sitting(game, approximator, start, question.policy.config.evaluation.epsilon)
    request = GameRequest(finish=True) if isinstance(wanted, Episode) else wanted
    count = len(game.world.actions)
    for index, action in enumerate(request.actions):
        if action is not None and not 0 <= action < count:
            raise refuse(f"actions.{index}", f"should be from 0 to {count - 1}, or null")
    moves: list[tuple[int, bool, float, float, float]] = []
    for action in chain(request.actions, repeat(None, MAX_MOVES * request.finish)):
        q_values, (action, explored), outcome = sitting.move(action)
        best = float(q_values.max())
        moves.append((action, explored, outcome.raw_reward, best, best - float(q_values[action])))
        if outcome.over:
            break
        yield None
    actions, explorations, rewards, values, regrets = zip(*moves, strict=True) if moves else [()] * 5
    return Trace(
        source=question.source,
        actions=list(actions),
        explored=list(explorations),
        rewards=list(rewards),
        values=list(values),
        regrets=list(regrets),
        score=game.score,
        over=sitting.is_over,
        repeats=game.repeats(wanted) if isinstance(wanted, Episode) and sitting.is_over else None,
        picture=as_url(picture_of(game)),
        q_values=sitting.q_values.tolist(),
    )


def _moment(question: questions.ShowMoment, game: Game, approximator: Approximator) -> Job[Moment]:
    config = question.policy.config
    sitting = Sitting(game, approximator, question.game, config.evaluation.epsilon)
    yield from sitting.wind_to(question.move)
    if sitting.is_over or game.length < question.move:
        raise InapplicableError(f"This game ends before move {question.move:,}.")
    camera, scene = Camera("", game, approximator), Scene.of(game, sitting.q_values, question.policy.step)
    camera.wanted = frozenset(get_args(Extra))
    camera.study(scene)
    _, move, outcome = sitting.move()
    header = scene.header(move, outcome, config.gamma, float(sitting.q_values.max()))
    header.ending = as_url(picture_of(game)) if header.done else None
    return Moment(source=question.source, frame=camera.detail(scene, header), picture=as_url(scene.picture))

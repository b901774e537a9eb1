"""A whole episode, action by action: a recorded one, or one played on request."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain, repeat
from typing import TYPE_CHECKING

from pydantic import Field

from qscope.config.section import Section, Seed
from qscope.errors import refuse
from qscope.inspection.drawing import as_url, picture_of
from qscope.inspection.view import PolicyView
from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.inspection import Image, Number, Source
from qscope.protocol.workers.commands import Job

if TYPE_CHECKING:
    from qscope.inspection.policy_analysis import PolicyAnalysis

MAX_MOVES = 100_000


class Trace(ResponseModel):
    """An episode from its start, with one item a step in each list."""

    source: Source
    actions: list[int]
    explored: list[bool]
    rewards: list[Number]
    """Raw, as in the score."""
    values: list[Number]
    """max Q of the state that each action was taken in."""
    regrets: list[Number]
    """max Q less the Q-value of the action that was taken."""
    score: Number
    over: bool
    repeats: bool | None
    """Whether a recorded episode went exactly as it did in training. Null for any other episode."""
    picture: Image
    """After the last step."""
    q_values: list[Number]
    """After the last step."""


class GameRequest(Section):
    seed: Seed = 0
    actions: list[int | None] = Field([], max_length=MAX_MOVES)
    """Your actions from the start. Null leaves one to the agent."""
    finish: bool = False
    """Then hand the episode to the agent, which plays it to the end."""


@dataclass(frozen=True)
class TraceEpisode(PolicyView[Trace]):
    """Play a training episode again, with the Q-values of `checkpoint`, or else of the nearest."""

    path = "/episodes/{index}/trace"
    shown = "Trace.picture"
    helps_seeking = True

    index: int

    def episode_index(self) -> int:
        return self.index

    def compute(self, policy: PolicyAnalysis) -> Job[Trace]:
        return _trace(policy, GameRequest(finish=True))


@dataclass(frozen=True)
class PlayGame(PolicyView[Trace]):
    """Play an episode of your own, and have the agent rate each action. Nothing is kept."""

    path, method = "/game", "POST"

    asked: GameRequest

    def compute(self, policy: PolicyAnalysis) -> Job[Trace]:
        return _trace(policy, self.asked)


def _trace(policy: PolicyAnalysis, asked: GameRequest) -> Job[Trace]:
    runner, rollout = policy.runner, policy.rollout(asked.seed)
    count = len(runner.env.actions)
    for index, action in enumerate(asked.actions):
        if action is not None and not 0 <= action < count:
            raise refuse(f"actions.{index}", f"should be from 0 to {count - 1}, or null")

    steps: list[tuple[int, bool, float, float, float]] = []
    for action in chain(asked.actions, repeat(None, MAX_MOVES * asked.finish)):
        if action in runner.env.illegal_actions():
            raise refuse(
                f"actions.{len(steps)}",
                f"is illegal there; {list(runner.env.legal_actions())!s:.200} are legal",
            )
        q_values, (action, explored), outcome = rollout.step(action)
        best = float(q_values.max())
        steps.append((action, explored, outcome.raw_reward, best, best - float(q_values[action])))
        if outcome.done:
            break
        yield None
    actions, explorations, rewards, values, regrets = zip(*steps, strict=True) if steps else [()] * 5
    return Trace(
        source=policy.source,
        actions=list(actions),
        explored=list(explorations),
        rewards=list(rewards),
        values=list(values),
        regrets=list(regrets),
        score=runner.score,
        over=rollout.is_done,
        repeats=runner.repeats(policy.episode) if policy.episode and rollout.is_done else None,
        picture=as_url(picture_of(runner)),
        q_values=rollout.q_values.tolist(),
    )

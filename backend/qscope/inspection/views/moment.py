"""One step of an episode, with every overlay."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, get_args

from pydantic import Field

from qscope.config.section import Count, Seed
from qscope.errors import InapplicableError
from qscope.inspection.drawing import as_url, picture_of
from qscope.inspection.view import PolicyView
from qscope.inspection.views.trace import MAX_MOVES
from qscope.protocol.overlays import Extra
from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.inspection import Image, Source
from qscope.protocol.stream import FrameHeader
from qscope.protocol.workers.commands import Job

if TYPE_CHECKING:
    from qscope.inspection.policy_analysis import PolicyAnalysis


class Moment(ResponseModel):
    """One frame of the stream, with every extra."""

    source: Source
    frame: FrameHeader
    picture: Image


@dataclass(frozen=True)
class GetMoment(PolicyView[Moment]):
    """Saliency, activations and what the agent sees, at one step of a training episode or of a new one."""

    path = "/moment"
    shown = "Moment.picture"

    episode: Count | None = None
    seed: Seed = 0
    move: Annotated[int, Field(ge=0, le=MAX_MOVES)] = 0

    def episode_index(self) -> int | None:
        return self.episode

    def compute(self, policy: PolicyAnalysis) -> Job[Moment]:
        runner, frame_maker, rollout = policy.runner, policy.frame_maker, policy.rollout(self.seed)
        yield from rollout.seek(self.move)
        if rollout.is_done or runner.length < self.move:
            raise InapplicableError(f"This episode ends before step {self.move:,}.")
        scene = frame_maker.capture(rollout.q_values, policy.source.step)
        frame_maker.wanted = frozenset(get_args(Extra))
        frame_maker.add_extras(scene)
        _, choice, outcome = rollout.step()
        header = scene.header(choice, outcome, policy.config.gamma, float(rollout.q_values.max()))
        header.ending = as_url(picture_of(runner)) if header.done else None
        return Moment(
            source=policy.source, frame=frame_maker.with_extras(scene, header), picture=as_url(scene.picture)
        )

"""One update: its minibatch, targets and loss."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from qscope.config.methods import PrioritizedReplay
from qscope.config.section import Count
from qscope.inspection.view import UpdateView
from qscope.learning import schedules
from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.inspection import (
    Number,
    Sample,
    Source,
)

if TYPE_CHECKING:
    from qscope.inspection.update_analysis import UpdateAnalysis

_NOTICEABLE = 1e-4

Samples = Annotated[int, Field(ge=0, le=64, description="How many of the batch's transitions to draw.")]


class Update(ResponseModel):
    source: Source
    number: int
    """Updates that the run had made before this one. Ask with it to page through this same update."""
    learning_rate: float
    loss: Number
    """The mean of weight × loss over the batch."""
    beta: float | None
    """With prioritised replay, weight = (least_priority / priority) ^ beta."""
    least_priority: Number
    """In this batch."""
    grad_norm: Number
    clip_factor: Number
    """What clipping multiplied the gradient by; 1 when it did nothing."""
    td_errors: list[Number]
    """Of the whole batch."""
    samples: list[Sample]
    """From `offset` on."""
    notes: list[str]
    """Whatever sets these numbers apart from the trainer's own."""


@dataclass(frozen=True)
class GetUpdate(UpdateView[Update]):
    """The trainer's next update, or its last if it is held still. Of a full checkpoint, the one to come."""

    path = "/update"
    shown = "Update.notes"

    offset: Count = 0
    limit: Samples = 8

    def compute(self, update: UpdateAnalysis) -> Update:
        snapshot, replay, beta = update.snapshot, update.config.replay, None
        if isinstance(replay, PrioritizedReplay):
            beta = schedules.importance_exponent(replay, snapshot.step)
        priorities = snapshot.transitions.priorities
        return Update(
            source=update.source,
            number=snapshot.number,
            learning_rate=snapshot.learning_rate,
            loss=update.batch_loss,
            beta=beta,
            least_priority=None if priorities is None else float(priorities.min()),
            grad_norm=update.grad_norm,
            clip_factor=update.clip_factor,
            td_errors=update.td_errors.tolist(),
            samples=list(map(update.sample, range(len(update.q))[self.offset :][: self.limit])),
            notes=list(_notes(update)),
        )


def _notes(update: UpdateAnalysis) -> Iterator[str]:
    config = update.config
    if update.source.checkpoint_id is not None:
        yield "This is the update that would come next from this checkpoint, made on a copy of it."
    if config.exploration.kind == "noisy":
        yield (
            "Each dense layer works with W + σ ⊙ ε, under the noise ε that this update drew. "
            "The weights shown are W; σ is learned in the same way."
        )
    gap = float(np.abs(update.td_errors.numpy() + update.snapshot.errors).max())
    if gap > _NOTICEABLE * max(1, float(update.q.abs().max())):
        cause = f"computes in {config.precision} on {config.device}"
        if config.network.kind == "custom":
            cause = "has its network in training mode"
        elif config.rule.kind == "custom" and (config.precision, config.device) == ("float32", "cpu"):
            cause = "has a rule with state or random numbers that are not in its state_dict"
        yield (
            f"These numbers are worked out again in float32. The learner {cause}, and its own TD errors "
            f"differ by up to {gap:.2g}."
        )

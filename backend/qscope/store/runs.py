"""Runs as rows: making, describing, listing and labelling them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from qscope.config.scoring import final_episodes
from qscope.protocol.rest.plan import Plan
from qscope.protocol.rest.requests import RunLabels
from qscope.protocol.rest.resources import Activity, Lineage, Order, Page, Run, Status
from qscope.store.columns import AnyText, finite
from qscope.store.events import RunChanged, publish
from qscope.store.models import ExperimentRow, RunRow
from qscope.store.queries import Slice, build, fetch, page
from qscope.store.records import log

SortKey = Literal[
    "id", "created_at", "name", "env", "status", "step", "recent_return", "final_score", "size_bytes"
]
EXISTS = ~RunRow.deleted
_UNSPACED_TEXT = func.replace(RunRow.search_text, " ", "", type_=AnyText)

# What a row takes on disk, about; a point's figure includes its share of the summaries.
_POINT_BYTES = 60
_EPISODE_BYTES = 40


def _size_bytes(run: Any) -> Any:
    """Works on a row, and on the table for sorting. Blobs shared with a fork count for both runs."""
    return (
        run.blob_bytes + run.move_bytes + run.point_count * _POINT_BYTES + run.episode_count * _EPISODE_BYTES
    )


def normalize(run: RunRow, score: float | None) -> float | None:
    reference = run.environment.reference
    return None if reference is None or score is None else finite(reference.human_normalized(score))


def _visible(name: str, instead: str) -> str:
    """A stored or imported name may be all blanks, which nobody could read or click."""
    return name if any(char.isprintable() and not char.isspace() for char in name) else instead


def _activity(run: RunRow) -> Activity | None:
    if run.status != "running":
        return None
    if run.halt_request:
        return "pausing" if run.halt_request == "paused" else "stopping"
    return "scoring" if run.step >= run.config.total_steps else None


def describe(run: RunRow) -> Run:
    parent = None
    if run.fork_step is not None and run.parent_name is not None:
        name = _visible(run.parent_name, "an unnamed run")
        parent = Lineage(run_id=run.parent_id, name=name, step=run.fork_step, with_replay=run.fork_has_replay)
    return build(
        Run,
        run,
        name=_visible(run.name, f"Run {run.id}"),
        final_episodes=final_episodes(run.config),
        normalized_score=normalize(run, run.final_score),
        parent=parent,
        size_bytes=_size_bytes(run),
        **dict.fromkeys(("activity", "queue_position", "waiting_for")),
    ).with_activity(_activity(run))


def get(session: Session, run_id: int) -> Run:
    return describe(fetch(session, RunRow, run_id))


def back_of_queue(session: Session) -> int:
    return (session.scalar(select(func.max(RunRow.queue_order))) or 0) + 1


def _index_text(run: RunRow) -> None:
    run.search_text = "\n".join([run.name, run.env, *run.tags, run.notes]).casefold()


def add(session: Session, plan: Plan, text: str = "Created.", **columns: object) -> RunRow:
    run = RunRow(
        name=plan.config.name,
        notes="",
        tags=[],
        env=plan.config.env,
        config=plan.config,
        environment=plan.environment,
        actions=plan.actions,
        memory_bytes=plan.memory_bytes,
        gpu_memory_bytes=plan.gpu_memory_bytes,
        queue_order=back_of_queue(session),
        status="queued",
        **columns,
    )
    _index_text(run)
    session.add(run)
    session.flush()
    log.note(session, run, "created", text)
    publish(session, RunChanged(run.id))
    return run


def create(session: Session, plan: Plan) -> int:
    return add(session, plan).id


def relabel(session: Session, run_id: int, labels: RunLabels) -> None:
    run = fetch(session, RunRow, run_id)
    if labels.name is not None:
        run.name = labels.name
        run.config = run.config.model_copy(update={"name": labels.name})
    if labels.notes is not None:
        run.notes = labels.notes
    if labels.tags is not None:
        run.tags = list(dict.fromkeys(labels.tags))
    _index_text(run)
    publish(session, RunChanged(run_id))


@dataclass(frozen=True)
class RunFilter:
    statuses: Sequence[Status] = ()
    text: str = ""
    experiment_id: int | None = None
    sort: SortKey = "id"
    order: Order = "desc"
    pruned: bool | None = None


def list_runs(session: Session, wanted: RunFilter, part: Slice) -> Page[Run]:
    query = select(RunRow).where(EXISTS)
    if wanted.statuses:
        query = query.where(RunRow.status.in_(wanted.statuses))
    # Spaces count on neither side, so that "Space Invaders" finds ALE/SpaceInvaders-v5.
    if text := "".join(wanted.text.casefold().split()):
        query = query.where(_UNSPACED_TEXT.contains(text, autoescape=True))
    if wanted.experiment_id is not None:
        query = query.filter_by(experiment_id=wanted.experiment_id)
    if wanted.pruned is not None:
        query = query.filter_by(pruned=wanted.pruned)
    computed = {
        "size_bytes": _size_bytes(RunRow),
        "name": func.lower(RunRow.name),
        "env": func.lower(func.replace(RunRow.env, "ALE/", "")),  # in the order of the titles shown
    }
    key = computed[wanted.sort] if wanted.sort in computed else getattr(RunRow, wanted.sort)
    ordering = [column.asc() if wanted.order == "asc" else column.desc() for column in (key, RunRow.id)]
    return page(session, query.order_by(ordering[0].nulls_last(), ordering[1]), part, describe)


def count_by_status(session: Session) -> dict[Status, int]:
    counts = session.execute(select(RunRow.status, func.count()).where(EXISTS).group_by(RunRow.status))
    return dict(counts.all())


def in_queue_order(session: Session, *statuses: Status) -> list[tuple[RunRow, bool]]:
    """Each run, and whether a lesson started it."""
    query = select(RunRow, ExperimentRow.lesson).outerjoin(ExperimentRow)
    query = query.where(EXISTS, RunRow.status.in_(statuses)).order_by(RunRow.queue_order)
    return [(run, lesson is not None) for run, lesson in session.execute(query)]

"""A run's checkpoints: adding, listing and pinning them, and applying retention."""

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from qscope.config.limits import MAX_PERIODIC_CHECKPOINTS
from qscope.config.run import RunConfig
from qscope.config.scoring import PERIODIC_SEED
from qscope.errors import ConflictError, NotFoundError
from qscope.protocol.rest.inspection import Source
from qscope.protocol.rest.resources import Checkpoint, Page
from qscope.protocol.workers.commands import Policy
from qscope.protocol.workers.events import Checkpointed
from qscope.protocol.workers.manifest import WEIGHTS, Manifest
from qscope.store import runs
from qscope.store.events import CheckpointChanged, EvaluationsChanged, publish
from qscope.store.models import CheckpointRow, EvaluationRow, PartRow, RunRow
from qscope.store.queries import Slice, build, fetch, page
from qscope.store.saved import blobs, manifests, retention

ALL = Slice(2 * MAX_PERIODIC_CHECKPOINTS)
NO_CHECKPOINTS = "This needs checkpoints, and the server can keep none of this loop."
IS_PENDING = EvaluationRow.status.in_(("queued", "running"))


def describe(row: CheckpointRow, run: RunRow) -> Checkpoint:
    best = row.id == run.best_checkpoint_id
    return build(Checkpoint, row, best=best, normalized_score=runs.normalize(run, row.score))


def fetch_with_run(session: Session, checkpoint_id: int) -> tuple[CheckpointRow, RunRow]:
    row = fetch(session, CheckpointRow, checkpoint_id)
    return row, fetch(session, RunRow, row.run_id)


def get(session: Session, checkpoint_id: int) -> Checkpoint:
    return describe(*fetch_with_run(session, checkpoint_id))


def list_checkpoints(session: Session, run_id: int, part: Slice, after: int = -1) -> Page[Checkpoint]:
    run = fetch(session, RunRow, run_id)
    query = select(CheckpointRow).filter_by(run_id=run_id).where(CheckpointRow.step > after)
    query = query.order_by(CheckpointRow.step, CheckpointRow.id)
    return page(session, query, part, lambda row: describe(row, run))


def list_starting_points(session: Session, run_id: int) -> list[Checkpoint]:
    """Where training can go on from, newest first: full states, and the weights that a fork began with."""
    run = fetch(session, RunRow, run_id)
    usable = CheckpointRow.full | (CheckpointRow.step == run.fork_step)
    query = manifests.checkpoints_of(run_id).where(usable).order_by(CheckpointRow.step.desc())
    rows = session.scalars(query).all()
    # Once a fork has full states, it never resumes from its first weights, which would lose its replay.
    return [describe(row, run) for row in [row for row in rows if row.full] or rows]


def choose(session: Session, run_id: int, checkpoint_id: int | None, near: int | None = None) -> Source:
    """The checkpoint asked for, or the nearest to a step; else a finished run's best, else the newest."""
    run = fetch(session, RunRow, run_id)
    if checkpoint_id is None and near is None and run.status in ("completed", "stopped", "failed"):
        checkpoint_id = run.best_checkpoint_id
    row: CheckpointRow | None
    if checkpoint_id is not None:
        if (row := fetch(session, CheckpointRow, checkpoint_id)).run_id != run_id:
            raise NotFoundError(f"run {run_id} has no checkpoint {checkpoint_id}")
    elif near is None:
        row = manifests.newest_checkpoint(session, run_id)
    else:
        order = func.abs(CheckpointRow.step - near), CheckpointRow.step
        row = session.scalar(manifests.checkpoints_of(run_id).order_by(*order).limit(1))
    return Source(step=row.step, checkpoint_id=row.id) if row else Source(step=0, checkpoint_id=None)


def read_policy_to_play(
    session: Session, run_id: int, checkpoint_id: int | None, near: int | None = None
) -> Policy:
    """With no checkpoint to choose, the untrained network."""
    if chosen := choose(session, run_id, checkpoint_id, near).checkpoint_id:
        return manifests.read_policy(session, chosen)
    if (run := fetch(session, RunRow, run_id)).watched:
        raise ConflictError(NO_CHECKPOINTS)
    return Policy(run.config, step=0)


def choose_full(session: Session, run_id: int, checkpoint_id: int | None) -> Source:
    """The checkpoint asked for, or the newest, provided that it holds the replay and the optimiser."""
    full = [point for point in list_starting_points(session, run_id) if point.full]
    if checkpoint_id is None and full:
        checkpoint_id = full[0].id
    source = choose(session, run_id, checkpoint_id)
    if checkpoint_id is None or not fetch(session, CheckpointRow, checkpoint_id).full:
        hint = f"The one at step {full[0].step:,} does." if full else "This run has none."
        raise ConflictError(f"This view needs the trainer, or a checkpoint that holds the replay. {hint}")
    return source


def queue_evaluation(session: Session, checkpoint: CheckpointRow, **settings: object) -> EvaluationRow:
    row = EvaluationRow(
        run_id=checkpoint.run_id, checkpoint_id=checkpoint.id, step=checkpoint.step, **settings
    )
    session.add(row)
    session.flush()
    publish(session, EvaluationsChanged())
    return row


def _row_for(session: Session, run_id: int, manifest: Manifest) -> CheckpointRow:
    """The run's checkpoint at this step. A rewound, pinned one is reused if its weights are the same."""
    at_this_step = select(CheckpointRow).filter_by(run_id=run_id, step=manifest.step)
    for row in session.scalars(at_this_step.order_by(CheckpointRow.rewound)).all():
        if not row.rewound or manifests.list_files(session, row, WEIGHTS)[WEIGHTS] == manifest.files[WEIGHTS]:
            row.rewound = False
            return row
    session.add(row := CheckpointRow(run_id=run_id, step=manifest.step, seconds=manifest.seconds))
    session.flush()
    return row


def record(session: Session, run_id: int, event: Checkpointed) -> None:
    run, manifest = fetch(session, RunRow, run_id), event.manifest
    row = _row_for(session, run_id, manifest)
    if manifest.state is not None and not row.full:
        run.crashes = 0
    if manifest.state is not None or not row.full:
        manifests.write(session, row, manifest)
    blobs.finish_uploads(session, run_id, row.id)
    if event.periodic and not row.periodic:
        row.periodic = True
        if episodes := run.config.evaluation.episodes:
            epsilon = run.config.evaluation.epsilon
            queue_evaluation(
                session, row, purpose="periodic", episodes=episodes, seed=PERIODIC_SEED, epsilon=epsilon
            )
    apply_retention(session, run)
    publish(session, CheckpointChanged(describe(row, run)))


def config_if_unsaved(session: Session, run_id: int) -> RunConfig | None:
    run = fetch(session, RunRow, run_id)
    if run.watched or run.status == "failed" or manifests.newest_checkpoint(session, run_id):
        return None
    return run.config


def record_untrained(session: Session, run_id: int, weights: bytes) -> None:
    if config_if_unsaved(session, run_id):
        manifest = Manifest(0, 0.0, {WEIGHTS: manifests.put_file(session, weights)}, None)
        record(session, run_id, Checkpointed(manifest, periodic=False))


def set_pinned(session: Session, checkpoint_id: int, pinned: bool) -> Checkpoint:
    """An unpinned checkpoint stays until the run's next one, so that a wrong click can be undone."""
    row, run = fetch_with_run(session, checkpoint_id)
    row.pinned = pinned
    publish(session, CheckpointChanged(described := describe(row, run)))
    return described


def drop(session: Session, row: CheckpointRow) -> None:
    blobs.release(session, PartRow.checkpoint_id == row.id)
    session.delete(row)


def apply_retention(session: Session, run: RunRow) -> None:
    """Mark the best checkpoint, drop those that retention does not keep, and measure the rest."""
    awaited = exists().where(EvaluationRow.checkpoint_id == CheckpointRow.id, IS_PENDING)
    unpinned = select(CheckpointRow).filter_by(run_id=run.id, rewound=True, pinned=False).where(~awaited)
    for row in session.scalars(unpinned).all():
        drop(session, row)
    # Weights that wait for evaluation are kept anyway, and a fast run can have thousands of them.
    query = manifests.checkpoints_of(run.id).add_columns(awaited).where(CheckpointRow.full | ~awaited)
    is_awaited: dict[CheckpointRow, bool] = dict(session.execute(query.order_by(CheckpointRow.step)).all())
    needed = {row.step for row, waits in is_awaited.items() if waits or row.step == run.fork_step}
    best = session.scalar(
        manifests.checkpoints_of(run.id)
        .where(CheckpointRow.score.is_not(None))
        .order_by(CheckpointRow.score.desc(), CheckpointRow.step.desc())
        .limit(1)
    )
    run.best_checkpoint_id = best.id if best else None
    needed |= {best.step} if best else set()
    kept = retention.choose(list(is_awaited), needed, run.status == "completed")
    if run.pruned:  # enough to watch it play, or to fork it
        pinned = {row.step for row in is_awaited if row.pinned}
        kept = retention.Kept(pinned, pinned | needed | {row.step for row in list(is_awaited)[-1:]})
        run.best_checkpoint_id = None
    for row in is_awaited:
        if row.step not in kept.weights:
            drop(session, row)
        elif row.full and row.step not in kept.whole:
            manifests.link(session, row, manifests.list_files(session, row, WEIGHTS))
    own = select(CheckpointRow.id).filter_by(run_id=run.id)
    run.blob_bytes = manifests.stored_bytes(session, PartRow.checkpoint_id.in_(own))

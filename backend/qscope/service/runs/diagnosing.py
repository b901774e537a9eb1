"""Diagnosing a run from its records, and starting the run that a finding suggests."""

import asyncio
from typing import Any

from qscope.analysis.diagnosis import examine
from qscope.config.merging import merge
from qscope.config.methods import PrioritizedReplay
from qscope.errors import ConflictError
from qscope.protocol.rest.diagnosis import Diagnosis, FindingKind
from qscope.protocol.rest.resources import Run
from qscope.service.runs.launcher import Launcher, name_with
from qscope.store import runs
from qscope.store.engine.database import Database
from qscope.store.records.history import read_history
from qscope.store.saved.checkpoints import NO_CHECKPOINTS


async def diagnose(database: Database, run_id: int, checkpoint_id: int | None) -> Diagnosis:
    history = await database.read(read_history, run_id, checkpoint_id)
    if history.run.status in ("completed", "stopped") and not history.series:
        raise ConflictError("This run has no training metrics to go by, as when its weights were imported.")
    return await asyncio.to_thread(examine, history)


def from_step_0(run: Run) -> dict[str, Any]:
    """A fork's schedules may wait for its first step, which a new run has no reason to."""
    if not run.parent:
        return {}
    replay = {"beta_delay": 0} if isinstance(run.config.replay, PrioritizedReplay) else {}
    return {"optimizer": {"delay": 0, "decay_steps": None}, "exploration": {"delay": 0}, "replay": replay}


async def apply_remedy(
    database: Database, launcher: Launcher, run_id: int, checkpoint_id: int | None, kind: FindingKind
) -> int:
    findings, problem = (await diagnose(database, run_id, checkpoint_id)).findings, kind.replace("_", " ")
    remedy = next((finding.remedy for finding in findings if finding.kind == kind), None)
    if remedy is None:
        raise ConflictError(f"the run shows no sign of {problem}, so there is nothing to apply")
    run = await database.read(runs.get, run_id)
    if run.watched and not run.watched.has_checkpoints:
        raise ConflictError(NO_CHECKPOINTS)
    changes = remedy.changes | {"name": name_with(run.name, f" · against {problem}")}
    if remedy.checkpoint_id is None:
        return await launcher.create_run(merge(run.config.model_dump(), from_step_0(run), changes))
    return await launcher.fork(remedy.checkpoint_id, changes, None)

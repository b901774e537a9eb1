"""Real runs, and what Diagnosis makes of them."""

from collections import defaultdict

import numpy as np

from qscope.analysis.diagnosis import examine
from qscope.config.merging import merge
from qscope.envs.runner import Runner
from qscope.learning.monitoring.divergence import has_diverged
from qscope.learning.monitoring.evaluation import evaluate
from qscope.learning.monitoring.measuring import MetricWindow
from qscope.learning.planning import plan
from qscope.learning.training import Training
from qscope.protocol.rest.diagnosis import RunRecords
from qscope.protocol.rest.resources import Checkpoint, Run, Series
from qscope.protocol.workers.events import MetricPoint
from qscope.store.records.series import LATE_METRICS
from tests.inspection.helpers import result_of
from tests.support.waiting import until
from tests.support.workloads import SMALL

BASE = merge(
    SMALL,
    {"train_every": 2, "metrics_every": 20, "target": {"every": 50}, "checkpoint": {"every": 250}},
    {"optimizer": {"lr": 1e-3}},
)


def history_of(request):
    """Train and evaluate as a server would, without the seconds that it takes to start a process."""
    planned = plan(request, cores=1)
    training, config = Training(planned.config), planned.config
    window, points, diverged = MetricWindow(training), [], False
    for step in training.run():
        window.add(step)
        if training.step % config.metrics_every == 0:
            points += (closed := window.close(seconds=1))
            if diverged := has_diverged(closed):
                break
        if training.step % config.checkpoint.every == 0:
            seeds, online = range(config.evaluation.episodes), training.agent.online
            scored = result_of(evaluate([Runner(config)], online, seeds, 0, config.gamma))
            measured = (scored.returns, [scored.predicted_q], [scored.actual_return])
            for name, values in zip(LATE_METRICS, measured, strict=True):
                if None not in values:
                    summary = np.mean(values), min(values), max(values)
                    points.append(MetricPoint(name, training.step, *summary, 1))
    series = defaultdict(lambda: Series(step=[], mean=[], min=[], max=[]))
    for name, *numbers in points:
        for (_, column), number in zip(series[name], numbers, strict=False):
            column.append(number)
    run = Run.model_construct(
        **dict(planned), step=training.step, diverged=diverged, parent=None, final_score=None
    )
    first = Checkpoint.model_construct(id=1, step=0)
    return RunRecords(run, training.step, dict(series), [first])


def warnings_in(history):
    findings = examine(history).findings
    cited = {name for found in findings for evidence in found.evidence for name in evidence.metrics}
    assert cited <= history.series.keys()
    return {found.kind: found for found in findings if found.severity == "warning"}


def diagnose(request):
    history = history_of(request)
    return history.run.config, warnings_in(history)


def finish(server, run_id):
    server.wait_for(run_id, "completed", "failed", timeout=1200)
    until(lambda: all(item["status"] == "completed" for item in server.items(f"/runs/{run_id}/evaluations")))
    return run_id


def warnings(server, run_id, **query):
    findings = server.get(f"/runs/{run_id}/diagnosis", **query)["findings"]
    return [finding["kind"] for finding in findings if finding["severity"] == "warning"]

"""Plain findings about a run, each with its evidence and a change to try."""

from qscope.schema.inspection.diagnosis import Diagnosis, History


def examine(history: History) -> Diagnosis:
    return Diagnosis(step=history.step, findings=[], clear=[])

"""Plain findings about a run, each with its evidence and a change to try."""

from qscope.analysis.diagnosis import behaviour, gradients, settings, values
from qscope.analysis.diagnosis.history import Detector, History, Symptom
from qscope.protocol.rest.diagnosis import Check, Diagnosis, Finding, FindingKind, RunRecords

# Causes come before what they lead to.
_DETECTORS: dict[FindingKind, tuple[str, Detector]] = {
    "constant_input": ("An input that never changes", settings.constant_input),
    "no_exploration": ("Too little exploration", settings.no_exploration),
    "rate_too_high": ("Too high a learning rate", settings.rate_too_high),
    "narrow_range": ("Too narrow a range of returns", values.narrow_range),
    "no_reward": ("No reward ever seen", behaviour.no_reward),
    "exploding_gradients": ("Exploding gradients", gradients.exploding),
    "diverging": ("Diverging Q-values", values.diverging),
    "vanishing_gradients": ("Vanishing gradients", gradients.vanishing),
    "dead_units": ("Dead units", gradients.dead_units),
    "overestimation": ("Overestimation", values.overestimation),
    "one_action": ("Collapse to one action", behaviour.one_action),
    "forgetting": ("Forgetting after a peak", behaviour.forgetting),
    "not_started": ("Learning has not started", behaviour.not_started),
    "unsolved": ("Far below the solved score", behaviour.unsolved),
}


# A watched loop has only these of the checks, and each only if it has reported that metric.
_NEEDED_OF_WATCHED: dict[FindingKind, str] = {
    "no_exploration": "epsilon",
    "rate_too_high": "learning_rate",
    "no_reward": "reward",
    "exploding_gradients": "grad_norm",
    "diverging": "q_value",
    "overestimation": "predicted_q",
    "forgetting": "episode_return",
    "unsolved": "episode_return",
}


def _applies_to_watched(kind: FindingKind, history: History) -> bool:
    assert history.run.watched
    if kind == "rate_too_high" and "optimizer.lr" not in history.run.watched.known:
        return False
    curve = history.curve(_NEEDED_OF_WATCHED.get(kind, ""))
    return bool(curve or curve.broke_at)


def examine(records: RunRecords) -> Diagnosis:
    history, clear = History(records), []
    symptoms: dict[FindingKind, Symptom] = {}
    for kind, (title, detect) in _DETECTORS.items():
        if history.run.watched and not _applies_to_watched(kind, history):
            continue
        if (symptom := detect(history)) is None:
            clear.append(Check(kind=kind, title=title))
        elif not any(_supersedes(earlier, kind, symptom) for earlier in symptoms.values()):
            symptoms[kind] = symptom
    findings = [
        Finding(
            kind=kind,
            title=_DETECTORS[kind][0],
            severity="warning" if symptom.is_serious else "note",
            explanation=symptom.explanation,
            evidence=symptom.evidence,
            remedy=symptom.remedy,
        )
        for kind, symptom in symptoms.items()
    ]
    findings.sort(key=lambda finding: finding.severity == "note")
    return Diagnosis(step=records.step, findings=findings, clear=clear)


def _supersedes(earlier: Symptom, kind: FindingKind, symptom: Symptom) -> bool:
    """A note never hides a warning."""
    return earlier.is_serious >= symptom.is_serious and (symptom.is_last_resort or kind in earlier.explains)

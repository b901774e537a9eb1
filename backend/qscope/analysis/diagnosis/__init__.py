"""Plain findings about a run, each with its evidence and a change to try."""

from qscope.analysis.diagnosis import behaviour, gradients, settings, values
from qscope.analysis.diagnosis.history import History, Symptom
from qscope.protocol.rest.diagnosis import Check, Diagnosis, Finding, FindingKind, RunRecords

# Causes come before what they lead to.
_DETECTORS = (
    settings.constant_input,
    settings.no_exploration,
    settings.rate_too_high,
    values.narrow_range,
    behaviour.no_reward,
    gradients.exploding,
    values.diverging,
    gradients.vanishing,
    gradients.dead_units,
    values.overestimation,
    behaviour.one_action,
    behaviour.forgetting,
    behaviour.not_started,
    behaviour.unsolved,
)


def examine(records: RunRecords) -> Diagnosis:
    history, findings, clear = History(records), [], []
    symptoms: list[Symptom] = []
    for check in (each for each in _DETECTORS if each.applies_to(history)):
        if (symptom := check.detect(history)) is None:
            clear.append(Check(kind=check.kind, title=check.title))
        elif not any(_supersedes(earlier, check.kind, symptom) for earlier in symptoms):
            symptoms.append(symptom)
            findings.append(
                Finding(
                    kind=check.kind,
                    title=check.title,
                    severity="warning" if symptom.is_serious else "note",
                    explanation=symptom.explanation,
                    evidence=symptom.evidence,
                    remedy=symptom.remedy,
                )
            )
    findings.sort(key=lambda finding: finding.severity == "note")
    return Diagnosis(step=records.step, findings=findings, clear=clear)


def _supersedes(earlier: Symptom, kind: FindingKind, symptom: Symptom) -> bool:
    """A note never hides a warning."""
    return earlier.is_serious >= symptom.is_serious and (symptom.is_last_resort or kind in earlier.explains)

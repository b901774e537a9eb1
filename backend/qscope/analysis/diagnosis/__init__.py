"""Plain findings about a run, each with its evidence and a change to try."""

from qscope.analysis.diagnosis import behaviour, gradients, values
from qscope.analysis.diagnosis.case import Case, Test
from qscope.schema.inspection.diagnosis import Ailment, Check, Diagnosis, Finding, History

# Causes come before what they lead to.
_TESTS: dict[Ailment, tuple[str, Test]] = {
    "no_reward": ("No reward ever seen", behaviour.no_reward),
    "exploding_gradients": ("Exploding gradients", gradients.exploding),
    "diverging": ("Diverging Q-values", values.diverging),
    "vanishing_gradients": ("Vanishing gradients", gradients.vanishing),
    "dead_units": ("Dead units", gradients.dead_units),
    "overestimation": ("Overestimation", values.overestimation),
    "one_action": ("Collapse to one action", behaviour.one_action),
    "forgetting": ("Forgetting after a peak", behaviour.forgetting),
    "not_started": ("Learning has not started", behaviour.not_started),
}


def examine(history: History) -> Diagnosis:
    case, clear = Case(history), []
    findings: list[Finding] = []
    for kind, (title, test) in _TESTS.items():
        if (sign := test(case)) is None:
            clear.append(Check(kind=kind, title=title))
        elif not (sign.is_last_resort and findings):
            severity = "warning" if sign.is_serious else "note"
            findings.append(
                Finding(
                    kind=kind,
                    title=title,
                    severity=severity,
                    explanation=sign.explanation,
                    evidence=sign.evidence,
                    remedy=sign.remedy,
                )
            )
    findings.sort(key=lambda finding: finding.severity == "note")
    return Diagnosis(step=history.step, findings=findings, clear=clear)

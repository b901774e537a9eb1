"""What a reader should know before trusting a comparison, a sentence each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from qscope.analysis.games import protocol_of
from qscope.analysis.grouping import Variant, differing, never_trained, settings_of
from qscope.analysis.seeds import ENOUGH_SEEDS

_MAX_NAMED = 6


def _listing(parts: Sequence[str]) -> str:
    rest = len(parts) - _MAX_NAMED
    return ", ".join(parts[:_MAX_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def missing_runs(run_ids: Sequence[int]) -> Iterator[str]:
    if run_ids:
        yield f"Left out: {_listing([f'run {each}' for each in run_ids])}, deleted or never made."


def too_few(variants: Sequence[Variant], settled: bool) -> Iterator[str]:
    counts = {variant.label: len(variant.scores if settled else variant.runs) for variant in variants}
    if few := [f"{label} has {count}" for label, count in counts.items() if count < ENOUGH_SEEDS]:
        if len(few) > 1 and len(set(counts.values())) == 1:
            few = [f"every variant has {min(counts.values())}"]
        yield (
            f"Too few seeds: {_listing(few)}. Seeds vary so widely that fewer than {ENOUGH_SEEDS} "
            "can rank variants wrongly, and one gives no interval at all."
        )


def irregular_seeds(variant: Variant) -> dict[str, list[int]]:
    causes = {run.config.seed: "diverged" if run.diverged else run.status for run in variant.runs}
    found = {
        name: [seed for seed in causes if causes[seed] == name] for name in ("diverged", "failed", "stopped")
    }
    return found | {"deleted": list(variant.deleted)}


def irregularities(variants: Sequence[Variant]) -> Iterator[str]:
    """Each way in which seeds did not run as asked, or their scores are not alike."""
    present = [variant for variant in variants if variant.runs]
    yield from _cut_short(variants)
    yield from _set_apart(present)
    yield from _unequal_lengths(present)
    yield from _unlike_protocols(present)


def _cut_short(variants: Sequence[Variant]) -> Iterator[str]:
    consequences = {
        "diverged": ("Diverged", "Each counts, as it stood just before."),
        "failed": ("Failed", "These have no score, so the rest may flatter their variant."),
        "stopped": ("Stopped early", "Each counts as it stood."),
        "deleted": ("Deleted", "If they were chosen by their results, the rest are biased."),
    }
    found = [(variant, irregular_seeds(variant)) for variant in variants]
    for cause, (heading, consequence) in consequences.items():
        parts = [
            f"{len(by_cause[cause])} of {len(variant.runs) + len(variant.deleted)} seeds of {variant.label}"
            for variant, by_cause in found
            if by_cause[cause]
        ]
        if cause == "stopped" and (idle := sum(never_trained(run) for each in variants for run in each.runs)):
            consequence = (
                f"Those that had trained count as they stood; the {idle} that had not have no score."
            )
        if parts:
            yield f"{heading}: {_listing(parts)}. {consequence}"


def _set_apart(variants: Sequence[Variant]) -> Iterator[str]:
    parts = [
        f"seed {run.config.seed} of {variant.origin}"
        for variant in variants
        if variant.origin
        for run in variant.runs
    ]
    if parts:
        yield (
            f"Set apart: {_listing(parts)}. A seed that was extended, or has other settings than the rest, "
            "does not count towards its variant."
        )


def _unequal_lengths(variants: Sequence[Variant]) -> Iterator[str]:
    """When every seed of a variant is extended, none stands out from the rest."""
    asked_alike: defaultdict[object, dict[str, int]] = defaultdict(dict)
    for variant in variants:
        settings = settings_of(variant.runs[0])
        if "total_steps" in settings and not variant.origin:
            key = settings["env"], settings["preset"], variant.changes.get("total_steps")
            asked_alike[key][variant.label] = settings["total_steps"]
    for lengths in asked_alike.values():
        shortest = min(lengths.values())
        if longer := [f"{label} for {steps:,} steps" for label, steps in lengths.items() if steps > shortest]:
            yield f"Trained for longer: {_listing(longer)}, against {shortest:,} for the rest."


def _unlike_protocols(variants: Sequence[Variant]) -> Iterator[str]:
    if paths := differing(map(protocol_of, variants)):
        yield (
            f"Unlike Atari protocols: the variants differ in {_listing(paths)}. That alone changes a score, "
            "so Across games pools only the games that were played alike."
        )

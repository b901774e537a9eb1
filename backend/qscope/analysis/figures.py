"""Numbers as they stand in a sentence."""


def figure(value: float) -> str:
    return (f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}").replace("-", "−")

"""How a run looks in a notebook. Notebooks get shared, so nothing here holds the token."""

import base64
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path

from qscope.protocol.rest.resources import Run, Series
from qscope.protocol.workers.requests import VideoFormat

_WIDTH, _HEIGHT, _LEFT, _EDGE = 520, 150, 52, 18


@dataclass(frozen=True)
class Video:
    """Plays in place in a notebook."""

    content: bytes
    format: VideoFormat

    def __repr__(self) -> str:
        return f"<Video: {len(self.content):,} bytes of {self.format}>"

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_bytes(self.content)

    def _repr_html_(self) -> str:
        data = base64.b64encode(self.content).decode()
        if self.format == "gif":
            return f'<img alt="An episode" src="data:image/gif;base64,{data}">'
        return f'<video controls autoplay loop muted src="data:video/mp4;base64,{data}"></video>'


def _curve(series: Series) -> str:
    points = [(step, mean) for step, mean in zip(series.step, series.mean, strict=True) if mean is not None]
    if len(points) < 2:
        return ""
    (first, _), (last, _) = points[0], points[-1]
    low, high = min(mean for _, mean in points), max(mean for _, mean in points)
    bottom = _HEIGHT - _EDGE
    line = " ".join(
        f"{_LEFT + (step - first) / (last - first) * (_WIDTH - _LEFT):.1f},"
        f"{bottom - (mean - low) / (high - low or 1) * (bottom - _EDGE):.1f}"
        for step, mean in points
    )
    labels = [
        (_LEFT - 6, _EDGE + 4, "end", f"{high:.4g}"),
        (_LEFT - 6, bottom, "end", f"{low:.4g}"),
        (_LEFT, _HEIGHT - 2, "start", "Score per episode"),
        (_WIDTH, _HEIGHT - 2, "end", f"step {last:,}"),
    ]
    texts = "".join(
        f'<text x="{x}" y="{y}" text-anchor="{side}">{text}</text>' for x, y, side, text in labels
    )
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="Score per episode" font-size="11">'
        f'<g fill="currentColor" opacity="0.7">{texts}</g>'
        f'<polyline points="{line}" fill="none" stroke="#0d84c9" stroke-width="1.5"/></svg>'
    )


def run_html(run: Run, scores: Series, url: str) -> str:
    fields = [run.config.env, run.shown_status, f"step {run.step:,} of {run.shown_total}"]
    if run.final_score is not None:
        fields.append(f"final score {run.final_score:,.6g}")
    error = f"<div>{escape(run.error)}</div>" if run.error else ""
    return (
        f'<div style="max-width: {_WIDTH}px; padding: 12px; border: 1px solid #8886; border-radius: 8px">'
        f'<a href="{escape(url)}" target="_blank"><b>{escape(run.name)}</b></a>'
        f"<div>{escape(' · '.join(fields))}</div>{error}{_curve(scores)}</div>"
    )

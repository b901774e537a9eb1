"""A view is one module of `views/`: a dataclass of its parameters, its reply, and `compute`.

Its route follows from that. The server imports views too, and must not load torch, so a view reaches the
network and the environment only through what `compute` is given.
"""

from __future__ import annotations

import pkgutil
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal

from qscope.config.run import RunConfig
from qscope.config.section import Count
from qscope.inspection import views
from qscope.protocol.rest.inspection import Source
from qscope.protocol.workers.commands import Job, Policy, Result, WorkerRequest
from qscope.protocol.workers.events import Episode
from qscope.protocol.workers.manifest import Manifest
from qscope.protocol.workers.snapshots import BatchSnapshot

if TYPE_CHECKING:
    from qscope.inspection.batch_analysis import BatchAnalysis
    from qscope.inspection.policy_analysis import PolicyAnalysis
    from qscope.inspection.update_analysis import UpdateAnalysis


class View(Generic[Result]):
    # Under /api/runs/{run_id}. A field is in the path, the query or, as a model, the body.
    path: ClassVar[str]
    method: ClassVar[str] = "GET"
    shown: ClassVar[str] = ""  # each `Model.field` of text in its own reply that the audience may read

    def check(self, config: RunConfig) -> None:
        """Runs on the server, to refuse a request before anything is copied."""


class PolicyView(View[Result]):
    """Of the online network, live or at a checkpoint."""

    recent_steps: ClassVar[int] = 0  # how many steps' worth of the latest training episodes it wants
    helps_seeking: ClassVar[bool] = False  # it runs in the worker that plays for viewers, to leave bookmarks

    def episode_index(self) -> int | None:
        """The training episode that it is about. The nearest checkpoint is then the default."""
        return None

    def compute(self, policy: PolicyAnalysis) -> Result | Job[Result]:
        raise NotImplementedError


class ReplayView(View[Result]):
    """Of a sample of the replay buffer."""

    def compute(self, sample: BatchAnalysis) -> Result:
        raise NotImplementedError


@dataclass(frozen=True)
class UpdateView(View[Result]):
    """Of one update: its minibatch, and the networks on either side of it."""

    number: Count | None = None

    def compute(self, update: UpdateAnalysis) -> Result:
        raise NotImplementedError


def all_views() -> list[type[View[Any]]]:
    modules = [
        import_module(f"{views.__name__}.{each.name}") for each in pkgutil.iter_modules(views.__path__)
    ]
    classes = (member for module in modules for member in vars(module).values() if isinstance(member, type))
    unique = dict.fromkeys(classes)  # one module may import another's view
    return [member for member in unique if issubclass(member, View) and hasattr(member, "path")]


# What the server asks an inference worker, in order to fill a view.


@dataclass(frozen=True)
class InspectPolicy(WorkerRequest[Result]):
    view: PolicyView[Result]
    source: Source
    episode: Episode | None
    recent_episodes: list[Episode]
    policy: Policy


@dataclass(frozen=True)
class InspectBatch(WorkerRequest[Result]):
    view: ReplayView[Result] | UpdateView[Result]
    source: Source
    config: RunConfig
    snapshot: BatchSnapshot


@dataclass(frozen=True)
class SnapshotCheckpoint(WorkerRequest[BatchSnapshot]):
    """Take from a full checkpoint the same copy that its trainer would have given."""

    config: RunConfig
    manifest: Manifest
    of: Literal["update", "replay"]

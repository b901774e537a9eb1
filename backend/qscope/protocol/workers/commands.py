"""What the server sends to a worker. A `Blob` is also sent, in answer to a trainer's `FetchBlob`."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from qscope.config.run import RunConfig
from qscope.protocol.overlays import Extra
from qscope.protocol.stream import ViewerRequest
from qscope.protocol.workers.events import Episode
from qscope.protocol.workers.manifest import Manifest

# To a trainer


@dataclass(frozen=True)
class Train:
    """A trainer's first command. A resume, an extension and a fork all go on from `start`."""

    config: RunConfig
    start: Manifest | None = None


@dataclass(frozen=True)
class Halt:
    """Save a full checkpoint, send `Ended`, and exit."""


@dataclass(frozen=True)
class Watch:
    """Say what viewers want. With neither, nothing is rendered or copied."""

    frames: bool  # the trainer's own experience, as `Frame` events
    weights: bool  # `LiveWeights`, at once and then about every second


@dataclass(frozen=True)
class TakeSnapshot:
    """Ask for `LiveWeights`, an `UpdateSnapshot` or a `ReplaySnapshot`. `Answer` or `Declined` follows."""

    request_id: int
    at: Literal["weights", "update", "replay"]
    hurry: bool = False  # go on to the next update at full speed, even if held still


@dataclass(frozen=True)
class Pace:
    """Run at a multiple of the environment's own speed. 0 holds still; None is the worker's normal pace."""

    speed: float | None


@dataclass(frozen=True)
class Advance:
    """While held still, take one step and send its frame."""


@dataclass(frozen=True)
class ShowExtras:
    """Send these extras with frames from now on. While held still, send the last frame again."""

    extras: frozenset[Extra]


# To an inference worker


@dataclass(frozen=True)
class Policy:
    """A network for an inference worker to run. Workers cache networks by `digest`.

    Send it without `weights` first: a worker that lacks them declines with `WeightsNeededError`.
    Weights with no digest are used once. Neither means the untrained network that the config's seed gives.
    """

    config: RunConfig
    step: int
    digest: str | None = None
    weights: bytes | None = None


@dataclass(frozen=True)
class Play:
    """Start a session that plays episode after episode, or swap the network of one that is playing.

    Its policy always comes with weights, unless it is the untrained one.
    """

    session: str
    policy: Policy
    seed: int = 0
    same_start: bool = False  # every episode begins from `seed`
    episode: Episode | None = None  # take its actions instead, and stop at its end
    speed: float | None = None  # this and the extras are only read at the start
    extras: frozenset[Extra] = frozenset()
    run_id: int | None = None  # whose log gets what the environment prints
    for_owner: bool = True  # such a session goes ahead of those that only the audience watches


@dataclass(frozen=True)
class Control:
    """Pass a viewer's request on to a session."""

    session: str
    request: ViewerRequest


@dataclass(frozen=True)
class EndPlay:
    session: str


PlayCommand = Play | Control | EndPlay

Result = TypeVar("Result")
# Long work on a request. It yields None whenever other work may go first, or digests, to be sent their blobs.
Job = Generator[list[str] | None, Any, Result]


class WorkerRequest(Generic[Result]):
    """Answered by `Answer`, `Declined` or `Failure`. Long ones take turns."""


@dataclass(frozen=True)
class Ask:
    request_id: int
    request: WorkerRequest[Any]
    run_id: int | None = None  # whose log gets what the environment prints


@dataclass(frozen=True)
class Cancel:
    """Drop an unanswered request. No answer follows."""

    request_id: int


@dataclass(frozen=True)
class Supply:
    """The compressed blobs that a request's `NeedBlobs` named."""

    request_id: int
    blobs: list[bytes]

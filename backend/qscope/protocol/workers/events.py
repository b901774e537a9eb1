"""What a worker sends to the server. A trainer also sends a `Blob` for each new part of a checkpoint."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from qscope.errors import InapplicableError, InputError, WeightsNeededError
from qscope.protocol.rest.plan import Provenance
from qscope.protocol.workers.manifest import Manifest

TaskId = int | str  # in an inference worker: a request's id, or the name of a live session

# From any worker


@dataclass(frozen=True)
class Heartbeat:
    """Sent every second by a thread of its own, from before the heavy imports."""

    stalled_for: float  # seconds for which the main thread has neither advanced nor been waiting for orders


@dataclass(frozen=True)
class Ready:
    """Imports are done."""


@dataclass(frozen=True)
class Crashed:
    """An exception is ending the worker: a failed --import, or an environment that raised in training."""

    reason: str
    traceback: str


@dataclass(frozen=True)
class Log:
    level: Literal["info", "warning", "error"]
    text: str


@dataclass(frozen=True)
class Printed:
    """Read from the worker's standard output and error."""

    run_id: int | None  # whose task an inference worker was working on
    lines: list[Log]


@dataclass(frozen=True)
class Frame:
    session: str  # "" from a trainer
    data: bytes  # a whole binary message of the stream
    detailed: bytes | None = None  # the same with extras, when some are wanted and there was time


@dataclass(frozen=True)
class Answer:
    request_id: int
    value: Any


@dataclass(frozen=True)
class Declined:
    """The server raises `error` to whoever asked."""

    request_id: int
    error: InputError | InapplicableError | WeightsNeededError


# From a trainer


class MetricPoint(NamedTuple):
    """A summary of `samples` values from the window that ends at `step`. Values may be non-finite."""

    name: str
    step: int
    mean: float
    min: float
    max: float
    samples: int


class Episode(NamedTuple):
    """Enough to play an episode again: its seed and its actions."""

    step: int  # where it ended; no two episodes of a run share one
    score: float
    length: int
    seed: int
    # The actions, compressed, each with whether it was exploratory; empty if its start is unknown.
    moves: bytes
    checksum: int  # CRC-32 of the last frame
    rng_state: str | None = None  # in place of the seed, where a user's loop reset without one


@dataclass(frozen=True)
class FetchBlob:
    digest: str


@dataclass(frozen=True)
class Started:
    """Any checkpoint is restored, and training is under way."""

    step: int
    provenance: Provenance
    notes: list[str]  # for the timeline, such as an episode that could not be rebuilt


@dataclass(frozen=True)
class Progress:
    """Every point and episode after the previous `Progress`, up to and including `step`."""

    step: int
    seconds: float  # training time over the run's whole life
    points: list[MetricPoint]
    episodes: list[Episode]


@dataclass(frozen=True)
class Checkpointed:
    """Follows its blobs, and all `Progress` up to its step. Checkpoints come in order of step.

    Blobs of the run's newest full checkpoint (or of the one it started from) are not sent again.
    A full checkpoint may follow a weights-only one of the same step, and then completes it.
    """

    manifest: Manifest
    periodic: bool  # on the step schedule, so it is evaluated and joins the history of weights


@dataclass(frozen=True)
class LiveWeights:
    step: int
    weights: bytes


@dataclass(frozen=True)
class Ended:
    """A trainer's last event. Unless it diverged, a full checkpoint at `step` came before."""

    step: int
    outcome: Literal["completed", "halted", "diverged"]
    advice: str | None = None


# From an inference worker


@dataclass(frozen=True)
class EvaluationResult:
    returns: list[float]
    predicted_q: float | None = None  # mean max Q over the states of greedy play
    actual_return: float | None = None  # the mean discounted return that followed those states
    distinct_episodes: int | None = None  # two are the same if every observation and reward is


@dataclass(frozen=True)
class Failure:
    """Answering raised, most likely in the environment's code."""

    request_id: int
    reason: str
    traceback: str


@dataclass(frozen=True)
class NeedBlobs:
    """The request waits for its `Supply`, while others go on."""

    request_id: int
    digests: list[str]


@dataclass(frozen=True)
class PlayFailed:
    """The session has ended."""

    session: str
    reason: str


@dataclass(frozen=True)
class PlayInterrupted:
    """The session's process has died. Another takes it up when it is sent `Play` again."""

    session: str

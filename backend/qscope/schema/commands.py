"""What the server sends to a worker. A `Blob` is also sent, in answer to a trainer's `FetchBlob`."""

import math
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from qscope.schema.config import RunConfig
from qscope.schema.events import Episode, EvaluationResult
from qscope.schema.inspection.moments import Extra
from qscope.schema.manifest import Manifest
from qscope.schema.plan import Environment, Gpu, Plan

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
class Look:
    """Ask for `LiveWeights`, an `UpdateSpecimen` or a `ReplaySpecimen`. `Answer` or `Declined` follows."""

    ticket: int
    at: Literal["weights", "update", "replay"]
    hurry: bool = False  # go on to the next update at full speed, even if held still


# To a trainer (whose session is ""), or to a session of the live player


@dataclass(frozen=True)
class Pace:
    """Run at a multiple of the game's own speed. 0 holds still; None is the worker's normal pace."""

    speed: float | None
    session: str = ""


@dataclass(frozen=True)
class Advance:
    """While held still, make one move and send its frame."""

    session: str = ""
    action: int | None = None  # a person's move, which only a player takes


@dataclass(frozen=True)
class Reveal:
    """Send these extras with frames from now on. While held still, send the last frame again."""

    extras: frozenset[Extra]
    session: str = ""


# To a player


@dataclass(frozen=True)
class Policy:
    """A network for a player to run. Players cache networks by `digest`.

    Send it without `weights` first: a player that lacks them answers `NeedWeights`.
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
    episode: Episode | None = None  # make its moves instead, and stop at its end
    speed: float | None = None  # this and the extras are only read at the start
    extras: frozenset[Extra] = frozenset()
    run_id: int | None = None  # whose log gets what the environment prints
    for_owner: bool = True  # such a game goes ahead of those that only the audience watches


@dataclass(frozen=True)
class Steer:
    """Make this move at every turn. None hands the game back to the network."""

    session: str
    action: int | None


@dataclass(frozen=True)
class Seek:
    """Go to a move of the episode in play, and send its frame."""

    session: str
    move: int


@dataclass(frozen=True)
class EndPlay:
    session: str


PlayCommand = Play | Pace | Advance | Reveal | Steer | Seek | EndPlay

Result = TypeVar("Result")


class Question(Generic[Result]):
    """Answered by `Answer`, `Refusal`, `Declined`, `Failure` or `NeedWeights`. Long ones take turns."""


@dataclass(frozen=True)
class Ask:
    ticket: int
    question: Question[Any]
    run_id: int | None = None  # whose log gets what the environment prints


@dataclass(frozen=True)
class Cancel:
    """Drop an unanswered question. No answer follows."""

    ticket: int


@dataclass(frozen=True)
class Supply:
    """The compressed blobs that a question's `NeedBlobs` named."""

    ticket: int
    blobs: list[bytes]


@dataclass(frozen=True)
class ListEnvironments(Question[list[Environment]]):
    pass


@dataclass(frozen=True)
class ExplainUnusableGpu(Question[str | None]):
    pass


@dataclass(frozen=True)
class ListGpus(Question[list[Gpu]]):
    pass


@dataclass(frozen=True)
class DrawThumbnail(Question[bytes]):
    """A PNG of the environment."""

    env: str


@dataclass(frozen=True)
class CheckConfig(Question[Plan]):
    request: dict[str, Any]
    cores: int  # the most that `threads: auto` may take


@dataclass(frozen=True)
class CheckFork(Question[Plan]):
    """Resolve changes to a parent's config, refusing those that its weights do not fit."""

    parent: RunConfig
    step: int
    changes: dict[str, Any]
    cores: int


@dataclass(frozen=True)
class BuildFirstWeights(Question[bytes]):
    """The untrained network, as safetensors."""

    config: RunConfig


@dataclass(frozen=True)
class ComputeQValues(Question[list[list[float]]]):
    policy: Policy
    observations: list[Any]


@dataclass(frozen=True)
class Evaluate(Question[EvaluationResult]):
    """Play episodes seeded `seed`, `seed + 1` and so on."""

    policy: Policy
    episodes: int
    seed: int
    epsilon: float
    measure_bias: bool = False  # also compare predicted Q with the return of greedy play
    most_steps: float = math.inf  # an episode that takes more is given up, and the question declined

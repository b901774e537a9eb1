"""What the server asks a player in order to fill a view."""

from dataclasses import dataclass

from qscope.schema.commands import Policy, Question, Result
from qscope.schema.config import RunConfig
from qscope.schema.events import Episode
from qscope.schema.inspection.games import GameRequest, Moment, Trace
from qscope.schema.inspection.network import Network
from qscope.schema.inspection.parts import Source
from qscope.schema.inspection.replay import Replay
from qscope.schema.inspection.specimens import ReplaySpecimen, UpdateSpecimen
from qscope.schema.inspection.update import Backprop, Update
from qscope.schema.inspection.value_map import Plane, ValueMap
from qscope.schema.manifest import Manifest


class Inspection(Question[Result]):
    pass


@dataclass(frozen=True)
class OfPolicy(Inspection[Result]):
    policy: Policy
    source: Source


@dataclass(frozen=True)
class DescribeNetwork(OfPolicy[Network]):
    pass


@dataclass(frozen=True)
class MapValues(OfPolicy[ValueMap]):
    plane: Plane
    episodes: list[Episode]  # whose states count as visited, newest first


@dataclass(frozen=True)
class TraceGame(OfPolicy[Trace]):
    game: Episode | GameRequest


@dataclass(frozen=True)
class ShowMoment(OfPolicy[Moment]):
    game: Episode | int  # or the seed of one that the policy plays
    move: int


@dataclass(frozen=True)
class OfFullState(Inspection[Result]):
    config: RunConfig
    manifest: Manifest


class CollectUpdate(OfFullState[UpdateSpecimen]):
    pass


class CollectReplay(OfFullState[ReplaySpecimen]):
    pass


@dataclass(frozen=True)
class ExamineReplay(Inspection[Replay]):
    config: RunConfig
    source: Source
    specimen: ReplaySpecimen


@dataclass(frozen=True)
class OfUpdate(Inspection[Result]):
    config: RunConfig
    source: Source
    specimen: UpdateSpecimen


@dataclass(frozen=True)
class OpenUpdate(OfUpdate[Update]):
    offset: int
    limit: int


@dataclass(frozen=True)
class Backpropagate(OfUpdate[Backprop]):
    sample: int

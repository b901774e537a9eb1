"""Reading a zip that came from elsewhere. Every fault of the file is an InputError that names it."""

import base64
import io
import json
import pickletools
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, TypeVar

import zstandard
from pydantic import TypeAdapter, ValidationError

from qscope.config.limits import MAX_PARAMETERS
from qscope.errors import TooLargeError, in_bytes, refuse
from qscope.formats import archive
from qscope.formats.archive import EpisodeLine, Header, PointLine
from qscope.formats.blobs import check_blob, join_file
from qscope.protocol.response_model import nan_if_null
from qscope.protocol.workers.events import Episode, MetricPoint
from qscope.protocol.workers.manifest import BLOB_BYTES, WEIGHTS, Blob

Line = TypeVar("Line")

_MOST_JSON_BYTES = 64 * 2**20
_LONGEST_LINE = 16 * 2**20
_MOST_POLICY_BYTES = 2 * 4 * MAX_PARAMETERS + 2**20  # an online and a target network
_ZIP_SIGNATURE = b"PK\x03\x04"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, OSError)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except KeyError:
        raise refuse("file", f"the archive is incomplete: it has no {name}") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        cause = first["msg"].removeprefix("Value error, ")
        raise refuse(
            "file", f"the archive's {name} is not valid: {f'{place}: ' if place else ''}{cause}"
        ) from None
    except (*_ZIP_ERRORS, zstandard.ZstdError, ValueError, RecursionError) as error:
        raise refuse("file", f"the archive's {name} is damaged: {error!s:.200}") from None


class Upload:
    """A zip whose contents, unpacked, are within a limit."""

    def __init__(self, file: IO[bytes], most_bytes: int, what: str = "the file") -> None:
        file.seek(0)
        if not _ZIP_SIGNATURE.startswith(start := file.read(4)) or not start:
            raise refuse("file", f"{what} is {'not a zip' if start else 'empty'}")
        try:
            self._zip = zipfile.ZipFile(file)
        except (*_ZIP_ERRORS, ValueError):
            raise refuse("file", f"{what} is a truncated or damaged zip; copy it again") from None
        members = self._zip.infolist()
        self.size = sum(member.file_size for member in members)
        if self.size > most_bytes:
            raise TooLargeError(
                f"{what} unpacks to {in_bytes(self.size)}; the limit is {in_bytes(most_bytes)}"
            )
        # zipfile puts no bound on what the other methods unpack at once.
        methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if any(member.flag_bits & 1 or member.compress_type not in methods for member in members):
            raise refuse("file", f"{what} is encrypted, or compressed by another method than deflate")

    def has(self, *names: str) -> bool:
        return set(names) <= set(self._zip.namelist())

    def read(self, name: str, most_bytes: int) -> bytes:
        with _reading(name), self._zip.open(name) as member:
            if (size := self._zip.getinfo(name).file_size) > most_bytes:
                raise TooLargeError(f"its {name} is {in_bytes(size)}; the limit is {in_bytes(most_bytes)}")
            return member.read(size + 1)

    def read_json(self, name: str) -> dict[str, Any]:
        content = self.read(name, _MOST_JSON_BYTES)
        with _reading(name):
            if not isinstance(value := json.loads(content, object_hook=_without_pickles), dict):
                raise ValueError("it should hold a JSON object")
            return value

    def lines(self, name: str, shape: type[Line]) -> Iterator[Line]:
        adapter = TypeAdapter(shape)
        with _reading(name), io.BufferedReader(self._zip.open(name)) as member:  # type: ignore[type-var]
            while line := member.readline(_LONGEST_LINE):
                yield adapter.validate_json(line)


def _without_pickles(fields: dict[str, Any]) -> dict[str, Any]:
    pickled = fields.pop(":serialized:", None)
    if (
        str(fields.get(":type:")).endswith(".TrainFreq'>")
        and isinstance(pickled, str)
        and len(pickled) < 1000
    ):
        # Listing a pickle's instructions runs none of them. These hold a count and a unit.
        with suppress(ValueError):
            constants = [
                each
                for op, each, _ in pickletools.genops(base64.b64decode(pickled))
                if "INT" in op.name or each == "episode"
            ]
            fields["steps"] = constants[0] if len(constants) == 1 else None
    return fields


def read_sb3(upload: Upload) -> tuple[dict[str, Any], bytes]:
    """The model's description, and its policy.pth, which is itself a zip."""
    description, policy = upload.read_json("data"), upload.read("policy.pth", _MOST_POLICY_BYTES)
    Upload(io.BytesIO(policy), _MOST_POLICY_BYTES, "its policy.pth")
    return description, policy


class RunArchive:
    """The parts of an archive, each checked as it is read."""

    def __init__(self, upload: Upload) -> None:
        self._upload = upload
        fields = upload.read_json(archive.HEADER)
        if isinstance(found := fields.get("format"), int) and found > archive.FORMAT:
            raise refuse("file", f"the archive is of format {found}, from a newer qscope; upgrade this one")
        content = upload.read(archive.HEADER, _MOST_JSON_BYTES)
        with _reading(archive.HEADER):  # pydantic's parser also refuses text that could not be stored
            self.header = Header.model_validate_json(content)

    def blob(self, digest: str) -> Blob:
        name = archive.BLOBS + digest
        blob = Blob(digest, self._upload.read(name, 2 * BLOB_BYTES))
        with _reading(name):
            check_blob(blob)
        return blob

    def weights(self, checkpoint: archive.CheckpointRecord) -> bytes:
        return join_file(self.blob(digest).data for digest in checkpoint.files[WEIGHTS])

    def points(self) -> Iterator[MetricPoint]:
        reached: dict[str, int] = {}
        for name, step, mean, low, high, samples in self._upload.lines(archive.METRICS, PointLine):
            self._check_order(archive.METRICS, reached.get(name, -1), step)
            reached[name] = step
            yield MetricPoint(name, step, nan_if_null(mean), nan_if_null(low), nan_if_null(high), samples)

    def episodes(self) -> Iterator[Episode]:
        reached = -1
        for line in self._upload.lines(archive.EPISODES, EpisodeLine):
            self._check_order(archive.EPISODES, reached, reached := line.step)
            with _reading(archive.EPISODES):
                moves = base64.b64decode(line.moves, validate=True)
                episode = Episode._make(line)._replace(score=nan_if_null(line.score), moves=moves)
                archive.check_episode(episode)
            yield episode

    def _check_order(self, name: str, earlier: int, step: int) -> None:
        if not earlier < step <= self.header.run.step:
            raise refuse("file", f"the archive's {name} is not valid: step {step:,} is out of order")

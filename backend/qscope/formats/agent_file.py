"""An agent in one file: its weights as safetensors, with the run's config in the metadata."""

import json

import safetensors.numpy

from qscope.config.run import RunConfig

_CONFIG, _STEP = "qscope.config", "qscope.step"


def pack_agent(config: RunConfig, step: int, weights: bytes) -> bytes:
    metadata = {"format": "pt", _CONFIG: config.model_dump_json(), _STEP: str(step)}
    return safetensors.numpy.save(safetensors.numpy.load(weights), metadata)


def is_agent_file(start: bytes) -> bool:
    """By its first bytes. A safetensors header is a length, and then that much JSON."""
    return start[4:10] == b'\0\0\0\0{"'


def read_agent(content: bytes) -> tuple[RunConfig, int]:
    """Its config and its step. safetensors itself gives metadata only from a path."""
    try:
        metadata = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])["__metadata__"]
        text, step = metadata[_CONFIG], int(metadata[_STEP])
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ValueError(
            "the file holds no qscope agent; `qscope export RUN agent.safetensors` makes one"
        ) from None
    return RunConfig.model_validate_json(text), step

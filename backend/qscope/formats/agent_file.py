"""An agent in one file: its weights as safetensors, with the run's config in the metadata."""

import json

import safetensors.numpy

from qscope.config.run import RunConfig

_CONFIG = "qscope.config"


def pack_agent(config: RunConfig, step: int, weights: bytes) -> bytes:
    metadata = {"format": "pt", _CONFIG: config.model_dump_json(), "qscope.step": str(step)}
    return safetensors.numpy.save(safetensors.numpy.load(weights), metadata)


def config_of_agent(content: bytes) -> RunConfig:
    """safetensors gives metadata only from a path. Its header is a length, and then that much JSON."""
    try:
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        text = header["__metadata__"][_CONFIG]
    except (ValueError, LookupError, TypeError):
        raise ValueError(
            "the file holds no qscope agent; `qscope export RUN agent.safetensors` makes one"
        ) from None
    return RunConfig.model_validate_json(text)

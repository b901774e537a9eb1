"""An agent as ONNX, which runs with neither qscope nor torch."""

import json
import logging
import warnings
from collections.abc import Mapping
from importlib.util import find_spec

import torch
from torch import Tensor, nn

from qscope.errors import refuse


def to_onnx(agent: nn.Module, example: Tensor, metadata: Mapping[str, object]) -> bytes:
    """It maps `states`, a batch of any size like `example`, to `q_values`."""
    if not find_spec("onnxscript"):
        raise refuse("format", "ONNX needs an extra; install it with: pip install 'qscope[onnx]'")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists torchvision's operators as missing
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            agent,
            (example,),
            input_names=["states"],
            output_names=["q_values"],
            dynamic_shapes=[{0: torch.export.Dim("batch")}],
            dynamo=True,
            verbose=False,
        )
    assert program
    for node in program.model.graph:
        node.metadata_props.clear()  # they hold stack traces, with this machine's paths
    program.model.metadata_props.update({key: json.dumps(value) for key, value in metadata.items()})
    return bytes(program.model_proto.SerializeToString())

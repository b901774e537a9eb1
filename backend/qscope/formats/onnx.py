"""An agent as ONNX, which runs with neither qscope nor torch."""

import json
import logging
import warnings
from collections.abc import Mapping
from importlib.util import find_spec

import torch
from torch import Tensor, nn

from qscope.errors import refuse
from qscope.user_code import summarize


def to_onnx(agent: nn.Module, example: Tensor, metadata: Mapping[str, object]) -> bytes:
    """It maps `states`, a batch of any size like `example`, to `q_values`."""
    if not find_spec("onnxscript"):
        raise refuse("format", "ONNX needs an extra; install it with: pip install 'qscope[onnx]'")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists torchvision's operators as missing
    shapes = ({0: torch.export.Dim("batch")},)
    with warnings.catch_warnings(action="ignore"):
        try:
            # Only strict tracing follows `len(x)`. Any other would fix the batch at the example's size.
            traced = torch.export.export(agent, (example,), dynamic_shapes=shapes, strict=True)
            program = torch.onnx.export(
                traced,
                input_names=["states"],
                output_names=["q_values"],
                dynamic_shapes=shapes,
                verbose=False,
            )
        except RuntimeError as error:
            cause = summarize(error.__cause__ or error)
            raise refuse("format", f"torch cannot write this network as ONNX: {cause:.400}") from error
    assert program
    for node in program.model.graph:
        node.metadata_props.clear()  # they hold stack traces, with this machine's paths
    program.model.metadata_props.update({key: json.dumps(value) for key, value in metadata.items()})
    return bytes(program.model_proto.SerializeToString())

"""Reading the optimiser's state from a checkpoint of format version 1.

It held each moment as one flat vector, laid out as the parameters then lay in memory. That layout is
written down here and must never change, whatever the trainer's own layout becomes.
"""

from torch import Tensor, nn

_ALIGNMENT = 16
_WIDE = 64


def split_by_parameter(flat: Tensor, network: nn.Module, is_built_in: bool) -> dict[str, Tensor]:
    parts, end = {}, 0
    for name, parameter in network.named_parameters():
        start = end + -end % _ALIGNMENT
        end = start + parameter.numel()
        values, shape = flat[start:end], parameter.shape
        if is_built_in and len(shape) == 4:  # filters had their channels last
            parts[name] = values.view(shape[0], shape[2], shape[3], shape[1]).permute(0, 3, 1, 2)
        elif is_built_in and len(shape) == 2 and min(shape) >= _WIDE:  # wide matrices were transposed
            parts[name] = values.view(shape[1], shape[0]).T
        else:
            parts[name] = values.view(shape)
    return parts

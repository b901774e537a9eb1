"""Which parts of a state the greedy action owes its lead to."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from qscope.envs.layout import Layout
from qscope.inspection.drawing import as_planes, glow, view_state
from qscope.learning.networks.layers import Input
from qscope.learning.td import QFunction
from qscope.protocol.overlays import Saliency

_MOST_FEATURES = 1024
_FEATURES_SHOWN = 16
_BLURS_ACROSS = 8


def saliency(network: nn.Sequential, state: Tensor, layout: Layout, illegal: Sequence[int] = ()) -> Saliency:
    """Worked out behind the input's scaling, where 0 is a feature at rest or a pixel of the background."""
    first, layers = (network[0], network[1:]) if isinstance(network[0], Input) else (nn.Flatten(), network)
    with torch.no_grad():
        x = first(state[None]).float()
        q = layers(x)
    legal = np.setdiff1d(range(q.shape[1]), illegal).tolist()

    def rest(x: Tensor) -> Tensor:
        return layers(x)[:, legal]  # type: ignore[no-any-return]

    best, overlay, background, features = int(q[0, legal].argmax()), None, None, None
    unavailable = _obstacle(len(legal), layout)
    if not unavailable and state.ndim > 2:
        overlay = glow(over_whole_screen(pixel_heat(rest, x, best, state.shape), layout.spec.crop))
        if layout.env.gives_own_image:  # which may be another view than the screen's, as in MiniGrid
            background = view_state(state[-1:].cpu().numpy(), layout).picture
    elif not unavailable:
        features = _by_feature(rest, x.view(len(state), -1), best, layout)
    lead = float(_lead(q[:, legal], best))
    return Saliency(
        action=legal[best],
        lead=lead,
        overlay=overlay,
        background=background,
        features=features,
        unavailable=unavailable,
    )


def _obstacle(actions: int, layout: Layout) -> str | None:
    if actions == 1:
        return "There is only one legal action, so there is no choice to explain."
    if layout.cells:
        return "The state is one cell out of many, with no parts to weigh. The value map shows each choice."
    if len(layout.columns) > _MOST_FEATURES:
        return f"The state has {len(layout.columns):,} features, and at most {_MOST_FEATURES:,} are weighed."
    return None


def _lead(q: Tensor, action: int) -> Tensor:
    return q[:, action] - (q.sum(1) - q[:, action]) / (q.shape[1] - 1)


def pixel_heat(rest: QFunction, x: Tensor, action: int, state_shape: torch.Size) -> Tensor:
    """How much blurring each spot would change the lead (Greydanus et al. 2018), to first order.

    That takes one backward pass, where blurring spot by spot takes hundreds of forward ones.
    """
    with torch.enable_grad():
        x = x.detach().requires_grad_()
        (gradient,) = torch.autograd.grad(_lead(rest(x), action).sum(), x)
    pixels, reach = as_planes(x.detach(), state_shape), max(1, state_shape[1] // _BLURS_ACROSS // 2)
    effect = as_planes(gradient, state_shape) * (pixels - _blur(pixels, reach))
    return _blur(_blur(effect.abs().sum(0, keepdim=True), reach // 2), reach // 2)[0]


def over_whole_screen(heat: Tensor, crop: tuple[float, float]) -> Tensor:
    """What was cropped away played no part."""
    above, below = (round(share * len(heat) / (1 - sum(crop))) for share in crop)
    return functional.pad(heat, (0, 0, above, below))


def _blur(planes: Tensor, reach: int) -> Tensor:
    return functional.avg_pool2d(planes, 2 * reach + 1, 1, reach, count_include_pad=False)


@torch.no_grad()
def _by_feature(rest: QFunction, x: Tensor, action: int, layout: Layout) -> dict[str, float | None]:
    """`x` has a row for each frame of the stack. A feature is put at rest in all of them."""
    variants = x.repeat(len(layout.columns) + 1, 1, 1)
    for variant, columns in zip(variants[1:], layout.columns, strict=True):
        variant[:, columns] = 0
    leads = _lead(rest(variants.flatten(1)), action)
    losses = leads[0] - leads[1:]
    largest = losses.abs().argsort(descending=True)[:_FEATURES_SHOWN].sort().values
    return {layout.feature_names[index]: float(losses[index]) for index in largest.tolist()}

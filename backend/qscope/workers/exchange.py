"""The player's answers when work comes in or goes out."""

import io
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError

from qscope.learning.sb3 import Sb3Model
from qscope.schema.exchange import (
    CheckSb3,
    CheckWeights,
    ConvertedModel,
    ConvertSb3,
    ExchangeQuestion,
    RecordVideo,
)
from qscope.schema.problems import refuse
from qscope.workers.jobs import Job
from qscope.workers.policies import PolicyCache


def answer_exchange(question: ExchangeQuestion[Any], policies: PolicyCache) -> Job[Any]:
    match question:
        case RecordVideo():
            from qscope.workers.video import record_video  # FFmpeg is large, and most players never need it

            return (yield from record_video(question, policies))
        case CheckWeights(policy):
            try:
                policies.get(policy)
            except (SafetensorError, RuntimeError) as error:
                cause = " ".join(str(error).split())
                raise refuse("file", f"its weights do not fit its config: {cause:.400}") from error
        case CheckSb3(description, env):
            Sb3Model(description, env)
        case ConvertSb3():
            model = Sb3Model(question.description, question.env)
            plan, weights = model.convert(_unpickle(question.pickled_policy), question.name, question.cores)
            return ConvertedModel(plan, model.step, safetensors.torch.save(weights), model.assumptions())
    return None


def _unpickle(content: bytes) -> dict[str, torch.Tensor]:
    problem = refuse("file", "its policy.pth is damaged, or holds more than tensors; none of it was run")
    try:
        tensors = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except Exception as error:
        raise problem from error
    if not isinstance(tensors, dict) or not all(
        isinstance(key, str) and isinstance(value, torch.Tensor) and value.layout is torch.strided
        for key, value in tensors.items()
    ):
        raise problem
    return tensors

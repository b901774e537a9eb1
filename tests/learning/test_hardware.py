"""Choosing a device, on GPUs that are made up here, and leaving the caller's process as it was."""

from types import SimpleNamespace

import numpy as np
import pynvml
import pytest
import torch

from qscope.errors import InputError
from qscope.learning.hardware import computing, explain_unusable_gpu, list_gpus, resolve_device
from tests.learning.helpers import config_of

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


@pytest.fixture
def plug_in(monkeypatch):
    def plug(*capabilities, built_for=CUDA_13):
        gpu = SimpleNamespace(name="GTX 1080", total_memory=2**33, uuid="0")
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(capabilities))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(capabilities))
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: built_for)
        monkeypatch.setattr(torch.cuda, "get_device_capability", capabilities.__getitem__)
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda index: gpu)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda index: gpu.name)

    return plug


@pytest.mark.parametrize(
    ("capability", "built_for", "device"),
    [
        ((6, 1), CUDA_13, "cpu"),
        ((7, 0), CUDA_13, "cpu"),
        ((8, 9), CUDA_13, "cuda:0"),
        ((13, 0), CUDA_13, "cuda:0"),
        ((12, 0), ["sm_60", "sm_90a"], "cpu"),
        ((6, 1), ["sm_60", "sm_90a"], "cuda:0"),
        ((9, 4), ["gfx942"], "cuda:0"),
    ],
)
def test_auto_takes_a_gpu_only_if_there_are_kernels_for_it(plug_in, capability, built_for, device):
    plug_in(capability, built_for=built_for)
    assert resolve_device("auto") == device
    assert (explain_unusable_gpu() is None) == (device != "cpu")


def test_an_old_gpu_beside_a_new_one_is_passed_over_and_refused_by_name(plug_in):
    plug_in((6, 1), (8, 6))
    assert [resolve_device("auto"), resolve_device("cuda"), *(gpu.device for gpu in list_gpus())] == [
        "cuda:1"
    ] * 3
    with pytest.raises(InputError, match=r"GTX 1080: it has no kernels for capability 6\.1"):
        resolve_device("cuda:0")


@pytest.mark.parametrize(
    ("cuda", "cause"), [(None, "built for the CPU alone"), ("13.0", "driver is too old")]
)
def test_a_gpu_that_only_the_driver_sees_is_explained(plug_in, monkeypatch, cuda, cause):
    plug_in()
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(pynvml, "nvmlInit", lambda: None)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetHandleByIndex", lambda index: index)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetName", lambda handle: "RTX 4070")
    assert resolve_device("auto") == "cpu"
    assert cause in explain_unusable_gpu()


def test_float32_is_exact_whatever_the_caller_chose_and_their_choice_comes_back(monkeypatch):
    monkeypatch.setattr(torch.backends, "fp32_precision", "tf32")
    matmul = torch.backends.mkldnn.matmul
    with computing(config_of()):
        assert (matmul.fp32_precision, np.geterr()["over"]) == ("ieee", "ignore")
    assert (matmul.fp32_precision, np.geterr()["over"]) == ("tf32", "warn")
    torch.backends.fp32_precision = "none"
    assert matmul.fp32_precision == "none"  # it still follows the general setting

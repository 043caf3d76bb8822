import torch

from station.runtime.hardware import Accelerator


def pretend_gpu(monkeypatch, device="cpu"):
    """Networks that are loaded from now on take the way to CUDA, with another of torch's devices at its end."""
    gpu = Accelerator("a mock")
    monkeypatch.setattr("station.runtime.hardware.device", lambda: gpu)
    monkeypatch.setattr("station.runtime.networks.device", lambda: torch.device(device))
    return gpu

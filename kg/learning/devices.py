"""Selects the device and the precision for training."""

import torch

_BFLOAT16_INSTRUCTIONS = ("avx512_bf16", "amx_bf16", "bf16")


def select_device() -> torch.device:
    torch.set_float32_matmul_precision("high")
    torch.backends.cuda.enable_cudnn_sdp(False)  # it replans for every batch shape
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def select_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 if `device` supports it natively, else float32. Emulated bfloat16 is many times slower."""
    is_native = device.type == "cuda" or any(map(torch.cpu.get_capabilities().get, _BFLOAT16_INSTRUCTIONS))
    return torch.bfloat16 if is_native else torch.float32


def use_mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=select_dtype(device) == torch.bfloat16)

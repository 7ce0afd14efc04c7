"""Runs a frozen network through OpenVINO, which on a processor takes about half of torch's time."""

import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch

from recognition.vision.quantized import quantize

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # it then uses a stub that sends nothing
Numbers = Literal["f32", "bf16", "i8"]


def run(stem: Path, build: Callable[[], torch.nn.Module], batch: torch.Tensor, numbers: Numbers) -> list[torch.Tensor]:
    """`build` gives the network, which is converted once and kept at `stem`. It takes one image of this size."""
    import openvino

    path = stem.with_name(f"{stem.name}-{numbers}-{openvino.get_version().partition('-')[0]}") / "model.xml"
    if not path.exists():
        _convert(build(), batch[:1], path, numbers)
    request = _request(path, torch.get_num_threads(), numbers == "bf16")
    outputs = [request.infer(image[None].numpy()).to_tuple() for image in batch.contiguous()]
    return [torch.from_numpy(np.concatenate(layer)) for layer in zip(*outputs, strict=True)]


def _convert(network: torch.nn.Module, example: torch.Tensor, path: Path, numbers: Numbers) -> None:
    import openvino

    if numbers == "i8":
        quantize(network)
    path.parent.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory(dir=path.parent.parent) as scratch:
        model = openvino.convert_model(network, example_input=example, input=list(example.shape))
        openvino.save_model(model, Path(scratch, "whole", path.name))
        for part in Path(scratch, "whole").iterdir():  # or a power cut could leave one that never loads
            with part.open("rb") as file:
                os.fsync(file.fileno())
        with suppress(OSError):  # another process has been quicker
            Path(scratch, "whole").rename(path.parent)


@lru_cache(maxsize=8)
def _request(path: Path, threads: int, half: bool) -> Any:
    """The precision is named, or Arm processors would choose one that is too coarse."""
    options = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "bf16" if half else "f32"}
    return _core().compile_model(path, "CPU", options | {"ENABLE_CPU_PINNING": False}).create_infer_request()


@cache
def _core() -> Any:
    import openvino

    return openvino.Core()

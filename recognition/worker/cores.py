"""How many threads a worker computes with."""

from functools import cache

import cv2
import torch
from threadpoolctl import ThreadpoolController

from herdid.services.programs import worker_processes

ALL = torch.get_num_threads()  # before anything has lowered it


def share(is_alone: bool) -> None:
    """Threads that must share a core wait for each other at every layer, which slows both programs fivefold."""
    _small_arrays_on_one_thread()
    torch.set_num_threads(ALL if is_alone else max(1, ALL // worker_processes()))


@cache
def _small_arrays_on_one_thread() -> None:
    cv2.setNumThreads(1)
    ThreadpoolController().limit(limits=1, user_api="blas")

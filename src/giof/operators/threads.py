"""Runs calls that release the GIL side by side."""

import ctypes
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

import torch

_Callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_HOME = os.getpid()


def run_together(calls: Sequence[Callable[[], None]]) -> None:
    """Use torch's own OpenMP threads, if it has them. They spin after each operation, and would starve any others."""
    if len(calls) == 1:
        calls[0]()
        return
    waiting = iter(calls)
    faults = []

    def work(_: object = None) -> None:
        try:
            for call in waiting:
                call()
        except BaseException as fault:  # Nothing may be raised through C.
            faults.append(fault)

    # A forked child inherits none of the threads, and OpenMP would wait for them forever.
    if os.getpid() == _HOME and (parallel := _openmp()):
        parallel(_Callback(work), None, torch.get_num_threads(), 0)
    else:
        wait([_pool(os.getpid()).submit(work) for _ in calls])
    if faults:
        raise faults[0]


@cache
def _openmp() -> Any:
    """`GOMP_parallel(function, data, threads, flags)`, of the library that torch is linked with."""
    function = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
    if function:
        function.argtypes = (_Callback, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint)
        function.restype = None
    return function


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="giof")

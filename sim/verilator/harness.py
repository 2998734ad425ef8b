"""The Python end of ``harness.cpp``."""

import ctypes
import weakref
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..backend import Bytes
from ..turns import MOST_CYCLES_A_VECTOR, NeverReadyError, Turns
from .build import load_library

# Ctrl-C is felt only between calls of the harness.
_CYCLES_IN_A_CALL = 1 << 16
_PAUSED, _NEVER_READY = 1, 2


def load_harness(
    title: str, identity: str, verilog: Callable[[], str], *, paced: bool = False
) -> ctypes.CDLL:
    library = load_library(
        title=title,
        identity=identity,
        verilog=verilog,
        harness=Path(__file__).with_suffix(".cpp"),
        preamble=f"#define EVOHW_PACED {paced:d}\n",
    )
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    library.open_bench.restype, library.open_bench.argtypes = pointer, []
    library.close_bench.restype, library.close_bench.argtypes = None, [pointer]
    rows = pointer, size
    library.play.argtypes = [pointer, pointer, size, size, *rows, *rows, *rows, *rows]
    return library


class Bench:
    """One Verilated model, for one thread at a time. It keeps its configuration and its state."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library, self._model = library, library.open_bench()
        weakref.finalize(self, library.close_bench, self._model).atexit = False

    def play(self, turns: Turns, responses: Bytes) -> None:
        progress = np.zeros(3, np.int64)
        arguments = (
            *(self._model, progress.ctypes.data, _CYCLES_IN_A_CALL, MOST_CYCLES_A_VECTOR),
            *(turns.plan.ctypes.data, len(turns.plan)),
            *(turns.configs.ctypes.data, turns.configs.shape[1]),
            *(turns.stimuli.ctypes.data, turns.stimuli.shape[1]),
            *(responses.ctypes.data, responses.shape[-1]),
        )
        while (outcome := self._library.play(*arguments)) == _PAUSED:
            pass
        if outcome == _NEVER_READY:
            raise NeverReadyError(MOST_CYCLES_A_VECTOR)


def open_harness(
    title: str, identity: str, verilog: Callable[[], str]
) -> Callable[[Bytes, Bytes, Bytes], None]:
    """Return a call that takes configurations and stimuli, and fills in a bench's responses."""
    bench = Bench(load_harness(title, identity, verilog))
    return lambda configs, stimuli, responses: bench.play(
        Turns.each_from_reset(configs, stimuli), responses
    )

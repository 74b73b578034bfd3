"""Keeps the idle threads of NumPy's OpenBLAS from holding on to the processors.

By default they spin for tens of milliseconds after each of NumPy's products. Compiled code that
runs meanwhile gets half of each processor, and waits for whichever of its threads is off one.
"""

from __future__ import annotations

import ctypes
import functools
import os
import sys
import threading

_SETTING = "OPENBLAS_THREAD_TIMEOUT"
# The logarithm of the cycles to spin for: about as long as it takes to wake a thread.
_SHORT_SPIN = "17"


@functools.cache
def _restart_threads() -> None:
    """OpenBLAS reads the setting when it next starts its threads, as it does after a fork."""
    # Symbols are also found in the libraries that this one needs.
    library = ctypes.CDLL(sys.modules["numpy._core._multiarray_umath"].__file__)
    if hasattr(library, "openblas_read_env") and hasattr(library, "blas_thread_shutdown_"):
        os.environ[_SETTING] = _SHORT_SPIN
        library.openblas_read_env()
        del os.environ[_SETTING]
        library.blas_thread_shutdown_()


def shorten_spin() -> None:
    """It does nothing while another thread could be in the middle of a product."""
    if _SETTING not in os.environ and len(sys._current_frames()) == threading.active_count() == 1:
        _restart_threads()

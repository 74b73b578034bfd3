"""Runs one of Triode's commands within Python, so that it has the plugins that are written in it.

The command starts this itself, as `python -m triode._command LIBRARY ARGS`.
"""

import ctypes
import os
import signal
import sys


def main(library: str, *words: str) -> int:
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    arguments = (ctypes.c_char_p * len(words))(*map(os.fsencode, words))
    return int(ctypes.CDLL(library).triode_command(len(words), arguments))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""What the native module needs to know of the application's signal handlers."""

import signal
import threading

_NUMBERS = tuple(signal.valid_signals())


def main_thread() -> int | None:
    return threading.main_thread().ident


def ctrl_c_raises() -> bool:
    return signal.getsignal(signal.SIGINT) is signal.default_int_handler


def has_handlers() -> bool:
    """Whether any signal has a handler in Python, other than Ctrl-C's usual one."""
    handlers = map(signal.getsignal, _NUMBERS)
    return any(callable(one) and one is not signal.default_int_handler for one in handlers)

"""Ending a command tidily at Ctrl+C, or at the SIGTERM of a service manager."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def interruptible() -> Iterator[Callable[[], None]]:
    """The first signal raises KeyboardInterrupt. Later ones leave the cleaning up to end.

    Python drops an exception that lands in a finalizer, so the function given raises it again.
    """
    received: list[int] = []

    def check() -> None:
        if received:
            raise KeyboardInterrupt

    def stop(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield check
    except RuntimeError:  # What DuckDB makes of a signal during a query.
        check()
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

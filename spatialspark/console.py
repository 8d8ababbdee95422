"""Messages and progress on standard error: bars on a terminal, plain lines in a log."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

LOG_INTERVAL = 15  # seconds between progress lines in a log

# Users' words and paths pass through here, so nothing is read as markup.
_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    _console.print(message)


def describe_dropped(dropped: Counter[str]) -> str:
    """Return a sentence to append, with each reason's count."""
    counts = [f"{reason} ({count:,})" for reason, count in dropped.most_common()]
    return f" Dropped: {'; '.join(counts)}." if counts else ""


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the amount done so far. `label` is our own text."""
    if _console.is_terminal:
        with Progress(console=_console, transient=True) as bar:
            task = bar.add_task(label, total=total)
            yield lambda done: bar.update(task, completed=done)
        return

    last = time.monotonic()

    def report(done: float) -> None:
        nonlocal last
        if done / total >= 0.01 and time.monotonic() - last >= LOG_INTERVAL:
            last = time.monotonic()
            say(f"{label}: {done / total:.0%}")

    yield report


@contextmanager
def polling(label: str, total: float, done: Callable[[], float]) -> Iterator[None]:
    """Show the progress of a block that cannot report its own, by calling `done` from a thread."""
    finished = threading.Event()

    def watch() -> None:
        with progress(label, total) as report:
            most = 0.0
            while not finished.wait(0.5):
                report(most := max(most, done()))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()

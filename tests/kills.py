"""Killing a block as SIGKILL would, without the seconds that a new process costs."""

import itertools
import os
import sys
from contextlib import contextmanager, suppress

CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link", "shutil.rmtree"}

_watching = []


class Killed(BaseException):
    pass


def _audit(event, arguments):
    if _watching and (event in CHANGES or (event == "open" and arguments[2] & os.O_CREAT)):
        folder, change = _watching[0]
        if str(arguments[0]).startswith(folder) and not str(arguments[0]).endswith(".lock"):
            change()


sys.addaudithook(_audit)


@contextmanager
def killed_at(step, folder):
    """Refuse the block's `step`th change to `folder` and all later ones, so that it cannot tidy.

    Yield the function that counts a change, whose `happened` says whether the kill came.
    """
    steps = itertools.count(1)

    def change():
        if next(steps) >= step:
            change.happened = True
            raise Killed

    change.happened = False
    _watching.append((str(folder), change))
    try:
        with suppress(Killed):
            yield change
    finally:
        _watching.clear()

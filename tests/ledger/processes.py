"""The `lastro` command in real processes, which can start together or be killed at a step."""

import multiprocessing
import os
import signal
import sys
from itertools import count

import sqlalchemy as sa

from lastro.cli.main import main
from lastro.ledger import inbox
from lastro.store.objects import Folder

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, "psycopg", "sqlalchemy.dialects.postgresql.psycopg"])


def run_together(commands):
    """Start them all at one moment, and return their exit statuses."""
    barrier = _context.Barrier(len(commands))
    return _wait([_context.Process(target=_run, args=(each, barrier)) for each in commands])


def is_killed_at(step, command):
    """SIGKILL the command before its nth commit or change to a file, if it has that many."""
    [status] = _wait([_context.Process(target=_run_until, args=(step, command))])
    return status == -signal.SIGKILL


def _wait(processes):
    for process in processes:
        process.start()
    for process in processes:
        process.join(120)
        process.terminate()
    return [process.exitcode for process in processes]


def _run(command, barrier=None):
    if barrier:
        barrier.wait(60)
    sys.argv = ["lastro", *map(str, command)]
    main()


def _run_until(step, command):
    steps = count(1)

    def take_step(*_):
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def counted(function):
        def wrapper(*arguments):
            take_step()
            return function(*arguments)

        return wrapper

    sa.event.listen(sa.Engine, "commit", take_step)
    Folder.put, Folder.delete = counted(Folder.put), counted(Folder.delete)
    inbox.move_file = counted(inbox.move_file)
    _run(command)

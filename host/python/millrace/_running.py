"""Where a job runs: its device, its threads and its seed."""

import os
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from joblib import cpu_count

from . import _native
from ._checks import check

Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None

_COMMANDS_SEED = 1


class Device(NamedTuple):
    """A value for `device`, whether it can be used here, and what it is or why it cannot."""

    name: str
    usable: bool
    about: str


def devices() -> list[Device]:
    """Every device of this machine."""
    return [Device(*row) for row in _native.devices(threads(None))]


@cache
def _cores() -> int:
    return int(cpu_count())


def _allowed() -> int:
    """joblib tells its worker processes their share of the cores by this variable."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(limit), _cores()) if limit.isdecimal() and int(limit) > 0 else _cores()


def sharers() -> int:
    """How many processes like this one the machine seems to run."""
    return _cores() // _allowed()


def threads(n_jobs: int | None) -> int:
    """The threads that `n_jobs` stands for: None and -1 are all, and -2 is all but one."""
    check(n_jobs=n_jobs)
    if n_jobs is None:
        return _allowed()
    return int(n_jobs) if n_jobs > 0 else max(1, _cores() + 1 + int(n_jobs))


def place(device: str | None, n_jobs: int | None) -> tuple[str | None, int]:
    """What the native module takes to know where to run."""
    check(device=device)
    return device, threads(n_jobs)


def seed(random_state: Seed) -> int:
    """Without a `random_state`, results are the same on each run, and those of the command."""
    check(random_state=random_state)
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4), "little")
    return _COMMANDS_SEED if random_state is None else int(random_state)

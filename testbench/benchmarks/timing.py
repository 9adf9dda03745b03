"""Times a peer's call or a run of millrace."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class Run:
    """One run of millrace: the seconds of its report, and those of the whole process."""

    read: float
    compute: float
    write: float
    wall: float
    peak_megabytes: float
    opening: float


def best_of(runs: int, work: Callable[[], Result]) -> tuple[float, Result]:
    """The least seconds that `work` took in `runs` calls, and its last result."""
    least = float("inf")
    for _ in range(runs):
        started = time.perf_counter()
        result = work()
        least = min(least, time.perf_counter() - started)
    return least, result


def process_seconds(command: Sequence[str | Path]) -> float:
    """The wall time of one process, which must succeed."""
    return best_of(1, lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))[0]


def run_millrace(binary: Path, arguments: Sequence[str | Path]) -> Run:
    """Runs one command of millrace in this process's environment."""
    with tempfile.TemporaryDirectory() as scratch:
        report, peak = Path(scratch, "report"), Path(scratch, "peak")
        # A direct child's peak would start at this process's size, so GNU time stands between.
        wall = process_seconds(["time", "--format=%M", f"--output={peak}", binary, *arguments, "--report", report])
        seconds = json.loads(report.read_text())["seconds"]
        megabytes = int(peak.read_text()) * 1024 / 1e6
        return Run(seconds["read"], seconds["compute"], seconds["write"], wall, megabytes, seconds["open"])

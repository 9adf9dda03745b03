"""What a job is made of. A job is a module with a dictionary `CASES` of `Case`s by name."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from .packages import Packages
from .timing import Run, run_millrace


@dataclass(frozen=True)
class Bench:
    """The settings of one benchmark run. `data` outlives it and `scratch` does not."""

    binary: Path
    data: Path
    scratch: Path
    runs: int

    @property
    def packages(self) -> Packages:
        """The source of all data."""
        return Packages(self.data / "packages")

    def millrace(self, *arguments: str | Path) -> Run:
        """Of the runs of a command, the one that computed fastest."""
        return min((run_millrace(self.binary, arguments) for _ in range(self.runs)), key=lambda run: run.compute)


@dataclass(frozen=True)
class Row:
    """One line of the table called `table`. `faults` names the checks of correctness that failed."""

    table: str
    seconds: float
    peers: dict[str, float]
    facts: dict[str, float | str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    charted: bool = True

    @property
    def fastest_peer(self) -> str:
        """The name of the peer that took the fewest seconds."""
        return min(self.peers, key=self.peers.__getitem__)

    @property
    def lead(self) -> float:
        """How many times faster than that peer millrace was."""
        return self.peers[self.fastest_peer] / self.seconds


class Case(Protocol):
    """Something to time."""

    def prepare(self, bench: Bench) -> str:
        """Writes the input files that are missing, and describes the case in a line."""

    def measure(self, bench: Bench) -> list[Row]:
        """Times the prepared case and checks its result."""


def process_facts(run: Run) -> dict[str, float | str]:
    """The columns that tell what a whole process cost."""
    return {"Process, s": run.wall, "Peak, MB": run.peak_megabytes}

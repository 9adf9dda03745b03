"""What lies around the solver: reading text, starting up, and using a second thread."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ..job import Bench, Row
from ..timing import process_seconds, run_millrace
from .kernel import Kernel

HEART_SCALE = Path(__file__).parents[2] / "samples" / "heart_scale"


@dataclass(frozen=True)
class Reading:
    """The time to read a problem's training file, which the system has in its cache."""

    problem: Kernel

    def prepare(self, bench: Bench) -> str:
        """See `Case`."""
        return f"reading {self.problem.files(bench).train.name}"

    def measure(self, bench: Bench) -> list[Row]:
        """See `Case`."""
        data = self.problem.files(bench).train
        # No violation reaches this tolerance, so the solver has next to nothing to do.
        command: list[str | Path] = ["svm", "train", "-q", "-e", "1000", data, bench.scratch / "model"]
        seconds = min(run_millrace(bench.binary, command).read for _ in range(bench.runs))
        megabytes = data.stat().st_size / 1e6
        return [Row("Reading LIBSVM text", seconds, {}, {"MB": megabytes, "MB/s": megabytes / seconds}, charted=False)]


class SmallRun:
    """A whole process on 270 rows, against LIBSVM's."""

    def prepare(self, bench: Bench) -> str:
        """See `Case`."""
        return "a whole process on 270 × 13, with default options"

    def measure(self, bench: Bench) -> list[Row]:
        """See `Case`."""
        arguments: list[str | Path] = ["-q", HEART_SCALE, bench.scratch / "model"]
        # The two take turns, so that a change in the machine's load falls on both.
        turns = [
            (process_seconds([bench.binary, "svm", "train", *arguments]), process_seconds(["svm-train", *arguments]))
            for _ in range(100 * bench.runs)
        ]
        ours, theirs = map(median, zip(*turns, strict=True))
        return [Row("A whole small process, median", ours, {"svm-train": theirs}, charted=False)]


@dataclass(frozen=True)
class Threads:
    """Training on two threads against one. The models must be the same bytes."""

    problem: Kernel

    def prepare(self, bench: Bench) -> str:
        """See `Case`."""
        return f"two threads against one on {self.problem.prepare(bench)}"

    def measure(self, bench: Bench) -> list[Row]:
        """See `Case`."""
        data, model = self.problem.files(bench).train, bench.scratch / "model"

        def train(threads: str) -> tuple[float, bytes]:
            run = bench.millrace("svm", "train", "-q", "--threads", threads, *self.problem.flags(), data, model)
            return run.compute, model.read_bytes()

        (one, first), (two, second) = train("1"), train("2")
        same = first == second
        faults = [] if same else ["the models of one and two threads differ"]
        facts: dict[str, float | str] = {"Same model": "yes" if same else "no"}
        return [Row("SVM training on two threads", two, {"one thread": one}, facts, faults, charted=False)]

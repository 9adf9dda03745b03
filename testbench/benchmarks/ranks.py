"""SVM training on two MPI ranks against one, each with one thread. It needs a build with the feature `mpi`."""

import json
from dataclasses import dataclass
from pathlib import Path

from .job import Bench, Case, Row
from .svm import PROBLEMS
from .svm.checks import note_violation
from .svm.files import Model
from .svm.kernel import Kernel
from .svm.optimality import violation
from .timing import process_seconds


@dataclass(frozen=True)
class Ranks:
    """One of the `svm` job's problems. The traffic is the first rank's, for each of the solver's rounds."""

    problem: Kernel

    def prepare(self, bench: Bench) -> str:
        return f"two ranks against one on {self.problem.prepare(bench)}"

    def measure(self, bench: Bench) -> list[Row]:
        files, model = self.problem.files(bench), bench.scratch / "model"

        def train(ranks: int) -> tuple[float, float, float, dict[str, float]]:
            report, peaks = bench.scratch / "report", bench.scratch / "peaks"
            peaks.unlink(missing_ok=True)
            launcher = ["mpirun", "--allow-run-as-root", "-n", str(ranks), "time", "-f", "%M", "-a", "-o", str(peaks)]
            job: list[str | Path] = ["svm", "train", "-q", "--threads", "1", *self.problem.flags(), files.train, model]
            process_seconds([*launcher, bench.binary, *job, "--report", report])
            found, peak = json.loads(report.read_text()), max(map(int, peaks.read_text().split())) * 1024 / 1e6
            return found["seconds"]["compute"], found["seconds"]["read"], peak, found

        one, two = (min((train(ranks) for _ in range(bench.runs)), key=lambda run: run[0]) for ranks in (1, 2))
        facts: dict[str, float | str] = {"Read, s": two[1], "Alone, s": one[1], "Peak, MB": two[2], "Alone, MB": one[2]}
        rounds = two[3]["rounds"]
        facts |= {"Rounds": rounds, "Collectives": two[3]["collectives"] / rounds}
        facts |= {
            "Sent, MB": two[3]["bytes_sent"] / rounds / 1e6,
            "Received, MB": two[3]["bytes_received"] / rounds / 1e6,
        }
        row = Row("SVM training on two ranks", two[0], {"one rank": one[0]}, facts, charted=False)
        (x, y, _), kernel = files.load(), {"metric": "rbf", "gamma": self.problem.gamma}
        note_violation(row, violation(Model.read(model, x.shape[1]), x, y, self.problem.cost or 1, kernel))
        return [row]


CASES: dict[str, Case] = {f"ranks_{name}": Ranks(PROBLEMS[name]) for name in ("mnist", "gisette_like", "adult")}

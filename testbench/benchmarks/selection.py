"""Feature selection on seeded tables: LAID from a very wide HDF5 file, and mRMR against fast-select."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from fast_select import mRMR

from .job import Bench, Case, Row, process_facts
from .timing import best_of


def _chosen(bench: Bench, *arguments: str | Path) -> list[int]:
    printed = subprocess.check_output([bench.binary, "select", *arguments, "--format", "json"])
    return [row["index"] for row in json.loads(printed)]


@dataclass(frozen=True)
class Laid:
    """Random bits, a fifth of them ones, in classes of 85% and 15%. The time is the whole process's."""

    rows: int
    columns: int

    def path(self, bench: Bench) -> Path:
        return bench.data / f"bits_{self.rows}.h5"

    def prepare(self, bench: Bench) -> str:
        if not self.path(bench).exists():
            random, unfinished = np.random.default_rng(1), bench.data / "bits.part"
            with h5py.File(unfinished, "w") as file:
                file["class"] = np.int8(random.permutation(self.rows) < 0.15 * self.rows).reshape(-1, 1)
                bits = file.create_dataset("database", (self.rows, self.columns), "i1")
                for row in range(0, self.rows, 100):
                    bits[row : row + 100] = (random.integers(255, size=(100, self.columns), dtype="u1") < 51).view("i1")
            unfinished.rename(self.path(bench))
        return f"LAID on {self.rows:,} × {self.columns:,} bits"

    def measure(self, bench: Bench) -> list[Row]:
        with h5py.File(self.path(bench)) as file:
            reading, bits = best_of(bench.runs, lambda: file["database"][()])
            classes = file["class"][()]
        run, chosen = bench.millrace("select", "laid", self.path(bench)), _chosen(bench, "laid", self.path(bench))
        patterns = [len(np.unique(np.hstack([bits[:, chosen], *more]), axis=0)) for more in ([], [classes])]
        faults = ["the chosen columns leave classes together"] * (patterns[0] != patterns[1])
        facts = {"Columns chosen": len(chosen), "h5py's read, s": reading, **process_facts(run)}
        return [Row("LAID", run.wall, {}, facts, faults, charted=False)]


@dataclass(frozen=True)
class Mrmr:
    """Twenty columns by MID, among columns of three levels of which some follow the class."""

    rows: int
    columns: int

    def prepare(self, bench: Bench) -> str:
        return f"mRMR on {self.rows:,} × {self.columns:,}"

    def measure(self, bench: Bench) -> list[Row]:
        random = np.random.default_rng(1)
        y, x = random.integers(2, size=self.rows), random.integers(3, size=(self.rows, self.columns), dtype=np.int32)
        x[:, :50] = np.where(random.random((self.rows, 50)) < np.linspace(0.1, 0.6, 50), y[:, None], x[:, :50])
        rows, labels = bench.scratch / "x.npy", bench.scratch / "y.npy"
        np.save(rows, x)
        np.save(labels, y)
        arguments: list[str | Path] = ["mrmr", rows, "--labels", labels, "-k", "20"]
        seconds, peer = best_of(bench.runs, lambda: mRMR(20, method="MID", backend="cpu").fit(x, y))
        faults = ["the columns differ from the peer's"] * (_chosen(bench, *arguments) != peer.top_features_.tolist())
        return [Row("mRMR", bench.millrace("select", *arguments).compute, {"fast-select": seconds}, {}, faults)]


CASES: dict[str, Case] = {
    "laid_wide": Laid(2_000, 1_000_000),
    "laid_tall": Laid(20_000, 100_000),
    "mrmr_wide": Mrmr(500, 3_000),
    "mrmr_tall": Mrmr(100_000, 100),
}

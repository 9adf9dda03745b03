"""The linear kernel against LIBLINEAR."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from liblinear import liblinearutil
from scipy.sparse import csr_matrix
from sklearn.datasets import make_blobs

from ..datasets import Recipe
from ..job import Bench, Row, process_facts
from ..timing import Run, best_of
from .checks import note_agreement, note_violation
from .files import Files, Model
from .optimality import violation


@dataclass(frozen=True)
class Linear:
    """A data set of two classes, as text."""

    recipe: Recipe
    cost: float

    def prepare(self, bench: Bench) -> str:
        """See `Case`."""
        files = Files.of(self.recipe, bench)
        return f"{files.train.name}, {files.shape}; linear; -t 0 -c {self.cost}"

    def measure(self, bench: Bench) -> list[Row]:
        """See `Case`."""
        files = Files.of(self.recipe, bench)
        x, y, _ = files.load()
        run, model = _train(bench, self.cost, x.shape[1], files.train)
        row = _race(bench, run, model, x, y, self.cost)
        note_violation(row, violation(model, x, y, self.cost, {"metric": "linear"}))
        return [row]


@dataclass(frozen=True)
class Blobs:
    """Two Gaussian clouds in three dimensions, as arrays."""

    rows: int
    cost: float

    def prepare(self, bench: Bench) -> str:
        """See `Case`."""
        paths = self.paths(bench)
        if not all(path.exists() for path in paths):
            bench.data.mkdir(parents=True, exist_ok=True)
            arrays = make_blobs(self.rows, n_features=3, centers=2, cluster_std=1.5, random_state=1)
            for path, array in zip(paths, arrays, strict=True):
                unfinished = path.with_suffix(".part.npy")
                np.save(unfinished, array)
                unfinished.rename(path)
        return f"{paths[0].name}, {self.rows:,} × 3, 2 classes; linear; -t 0 -c {self.cost} --labels {paths[1].name}"

    def measure(self, bench: Bench) -> list[Row]:
        """See `Case`."""
        rows, labels = self.paths(bench)
        run, model = _train(bench, self.cost, 3, "--labels", labels, rows)
        return [_race(bench, run, model, csr_matrix(np.load(rows)), np.load(labels), self.cost)]

    def paths(self, bench: Bench) -> list[Path]:
        """The rows and the labels."""
        return [bench.data / f"blobs_{self.rows}_{part}.npy" for part in "xy"]


def _train(bench: Bench, cost: float, width: int, *data: str | Path) -> tuple[Run, Model]:
    model = bench.scratch / "model"
    run = bench.millrace("svm", "train", "-q", "-t", "0", "-c", str(cost), *data, model)
    return run, Model.read(model, width)


def _race(bench: Bench, run: Run, model: Model, x: csr_matrix, y: np.ndarray, cost: float) -> Row:
    """Times LIBLINEAR, and compares the two planes on the training rows."""
    problem = liblinearutil.problem(y, x, bias=1)
    parameters = liblinearutil.parameter(f"-q -s 3 -B 1 -e 0.001 -c {cost}")
    seconds, peer = best_of(bench.runs, lambda: liblinearutil.train(problem, parameters))

    def judge(w: np.ndarray, offset: float, positive: float) -> tuple[float, np.ndarray]:
        margins = (x @ w + offset) * np.where(y == positive, 1, -1)
        return w @ w / 2 + cost * np.maximum(0, 1 - margins).sum(), margins > 0

    w = model.vectors.T @ model.coefficients[:, 0]
    objective, right = judge(w, -model.numbers("rho")[0], model.numbers("label")[0])
    peer_w, peer_offset = peer.get_decfun()
    peer_objective, peer_right = judge(np.array(peer_w), peer_offset, peer.get_labels()[0])
    facts = process_facts(run) | {"Primal objective": f"{objective:.6g}", "Peer's objective": f"{peer_objective:.6g}"}
    row = Row("Linear SVM training", run.compute, {"LIBLINEAR": seconds}, facts)
    note_agreement(row, np.mean(right == peer_right))
    return row

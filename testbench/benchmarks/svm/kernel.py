"""Kernel machines against oneDAL and LIBSVM."""

import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sklearn.svm
import sklearnex.svm

from ..datasets import Recipe
from ..job import Bench, Row, process_facts
from ..timing import best_of
from .checks import note_agreement, note_violation
from .files import Files, Model, dense_if_full
from .optimality import violation

TYPES = {"SVC": 0, "NuSVC": 1, "OneClassSVM": 2, "SVR": 3}
"""The value of `-s` for each of scikit-learn's machines."""

CACHE_MEGABYTES = 2048
"""It holds all the kernel rows that the peers ask for on these problems, or nearly."""

CLOSE = 0.05
"""Regression values this near to each other agree."""


@dataclass(frozen=True)
class Kernel:
    """A problem with an RBF kernel, or a polynomial one if it has a degree. `libsvm` makes LIBSVM a peer."""

    recipe: Recipe
    kind: str
    cost: float | None
    gamma: float
    machine: str = "SVC"
    nu: float | None = None
    degree: int | None = None
    probability: bool = False
    libsvm: bool = False

    def files(self, bench: Bench) -> Files:
        """The problem's data."""
        return Files.of(self.recipe, bench, classes=self.machine != "SVR")

    def flags(self) -> list[str]:
        """The problem as options of `svm train`."""
        values = {"-s": TYPES[self.machine], "-c": self.cost, "-n": self.nu, "-g": self.gamma}
        if self.degree:
            values |= {"-t": 1, "-d": self.degree, "-r": 1}
        flags = [word for flag, value in values.items() if value is not None for word in (flag, str(value))]
        return flags + self._probability_flag()

    def prepare(self, bench: Bench) -> str:
        """See `Case`."""
        files = self.files(bench)
        return f"{files.train.name}, {files.shape}; {self.kind}; {' '.join(self.flags())}"

    def measure(self, bench: Bench) -> list[Row]:
        """See `Case`."""
        files, model, out = self.files(bench), bench.scratch / "model", bench.scratch / "predictions"
        train = bench.millrace("svm", "train", "-q", *self.flags(), files.train, model)
        predict = bench.millrace("svm", "predict", "-q", *self._probability_flag(), files.test, model, out)
        training = Row("SVM training", train.compute, {}, {"Data": files.shape, **process_facts(train)})
        prediction = Row("SVM prediction", predict.compute, {}, process_facts(predict))

        x, y, test = files.load()
        for name, (library, precision) in self._peers().items():
            rows, test_rows = (dense_if_full(part, x).astype(precision) for part in (x, test))
            peer = self._estimator(library)
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*probability.*deprecated", FutureWarning)
                training.peers[name], _ = best_of(bench.runs, partial(peer.fit, rows, y))
                call = peer.predict_proba if self.probability else peer.predict
                prediction.peers[name], expected = best_of(bench.runs, partial(call, test_rows))

        self._compare(prediction, out, expected)
        if self.cost is not None:
            kernel = {"metric": self._kernel_name(), **self._kernel_terms()}
            note_violation(training, violation(Model.read(model, x.shape[1]), x, y, self.cost, kernel))
        return [training, prediction]

    def _peers(self) -> dict[str, tuple[Any, type]]:
        """The most exact peer comes last, and its predictions are the reference."""
        peers: dict[str, tuple[Any, type]] = {}
        if hasattr(sklearnex.svm, self.machine):
            peers |= {"oneDAL float32": (sklearnex.svm, np.float32), "oneDAL float64": (sklearnex.svm, np.float64)}
        if self.libsvm:
            peers["LIBSVM"] = (sklearn.svm, np.float64)
        return peers

    def _estimator(self, library: Any) -> Any:
        options: dict[str, Any] = {"C": self.cost} if self.nu is None else {"nu": self.nu}
        if self.probability:
            options["probability"] = True
        machine = getattr(library, self.machine)
        return machine(kernel=self._kernel_name(), cache_size=CACHE_MEGABYTES, **self._kernel_terms(), **options)

    def _compare(self, row: Row, out: Path, expected: np.ndarray) -> None:
        if self.probability:
            # Each side fits its sigmoids on its own random folds, so they agree less than plain votes do.
            likeliest = np.loadtxt(out, skiprows=1)[:, 1:].argmax(axis=1)
            note_agreement(row, np.mean(likeliest == expected.argmax(axis=1)), least=0.97)
        else:
            note_agreement(row, np.mean(abs(np.loadtxt(out) - expected) <= CLOSE))

    def _kernel_name(self) -> str:
        return "poly" if self.degree else "rbf"

    def _kernel_terms(self) -> dict[str, float]:
        return {"gamma": self.gamma} | ({"degree": self.degree, "coef0": 1} if self.degree else {})

    def _probability_flag(self) -> list[str]:
        return ["-b", "1"] if self.probability else []

"""The Python package: its calls against the command's compute time, and on iris against scikit-learn."""

import importlib
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import sklearn.svm
from sklearn.datasets import load_iris

from .job import Bench, Case, Row
from .svm import PROBLEMS
from .svm.files import dense_if_full
from .svm.kernel import Kernel
from .timing import best_of

CALLS = 200
"""A run on iris is this many calls."""


@cache
def _package(scratch: Path) -> Any:
    """This tree's package, which pip builds, unless one can be imported already."""
    try:
        return importlib.import_module("millrace")
    except ModuleNotFoundError:
        source, site = Path(__file__).parents[2] / "host" / "python", scratch / "site"
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", site, source], check=True)
        sys.path.insert(0, str(site))
        return importlib.import_module("millrace")


def _in_turn(runs: int, *timers: Callable[[], float]) -> list[float]:
    """The least seconds of each. Taking turns spreads a busy spell over all of them."""
    return np.min([[timer() for timer in timers] for _ in range(runs)], axis=0).tolist()


def _seconds(call: Callable[..., Any], *arguments: Any, calls: int = 1) -> Callable[[], float]:
    return lambda: best_of(calls, partial(call, *arguments))[0]


@dataclass(frozen=True)
class Overhead:
    """A problem of the `svm` job. Both sides get an array, or both compressed rows."""

    problem: Kernel

    def prepare(self, bench: Bench) -> str:
        return self.problem.prepare(bench)

    def measure(self, bench: Bench) -> list[Row]:
        files, model, out = self.problem.files(bench), bench.scratch / "model", bench.scratch / "predictions"
        x, y, test = files.load()
        x, test = dense_if_full(x, x), dense_if_full(test, x)
        training: list[str | Path] = [files.train]
        tested, form = files.test, "CSR"
        if isinstance(x, np.ndarray):
            rows, labels, tested = (bench.scratch / f"{name}.npy" for name in ("x", "y", "test"))
            for path, values in (rows, x), (labels, y), (tested, test):
                np.save(path, values)
            training, form = ["--labels", labels, rows], "array"
        once = Bench(bench.binary, bench.data, bench.scratch, 1).millrace
        machine = getattr(_package(bench.scratch), self.problem.machine)(C=self.problem.cost, gamma=self.problem.gamma)

        fit = _in_turn(
            bench.runs,
            _seconds(machine.fit, x, y),
            lambda: once("svm", "train", "-q", *self.problem.flags(), *training, model).compute,
        )
        predict = _in_turn(
            bench.runs,
            _seconds(machine.predict, test),
            lambda: once("svm", "predict", "-q", tested, model, out).compute,
        )
        faults = ["the predictions differ from the command's"] * (
            not np.allclose(machine.predict(test), np.loadtxt(out))
        )
        facts: dict[str, float | str] = {"Data": f"{files.shape}; {form}"}
        return [
            Row("Python's fit", fit[0], {"the command": fit[1]}, facts, charted=False),
            Row("Python's predict", predict[0], {"the command": predict[1]}, {}, faults, charted=False),
        ]


@dataclass(frozen=True)
class Iris:
    """So small that a call's own cost is most of the time. All settings are the defaults."""

    machine: str
    as_frame: bool = False

    def prepare(self, bench: Bench) -> str:
        return f"{self.machine} on iris, as {'a data frame' if self.as_frame else 'an array'}"

    def measure(self, bench: Bench) -> list[Row]:
        x, y = load_iris(return_X_y=True, as_frame=self.as_frame)
        both = [getattr(library, self.machine)() for library in (_package(bench.scratch), sklearn.svm)]
        fit = _in_turn(bench.runs, *(_seconds(own.fit, x, y, calls=CALLS) for own in both))
        predict = _in_turn(bench.runs, *(_seconds(own.predict, x, calls=CALLS) for own in both))
        faults = ["the predictions differ"] * (not np.allclose(both[0].predict(x), both[1].predict(x), atol=0.01))
        return [
            Row("Python's fit on iris", fit[0], {"scikit-learn": fit[1]}, charted=False),
            Row("Python's predict on iris", predict[0], {"scikit-learn": predict[1]}, {}, faults, charted=False),
        ]


CASES: dict[str, Case] = {
    "iris_svc": Iris("SVC"),
    "iris_svr": Iris("SVR"),
    "iris_frame": Iris("SVC", as_frame=True),
    **{
        f"python_{name}": Overhead(PROBLEMS[name])
        for name in ("vowel", "satellite", "letter", "sylva", "spamassassin", "gisette_like", "adult", "diamonds")
    },
}

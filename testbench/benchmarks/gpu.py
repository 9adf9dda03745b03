"""`--device opencl` against millrace's own CPU path, and its kernel block against PyTorch."""

import importlib
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import svm
from .job import Bench, Case, Row
from .svm.checks import note_agreement, note_violation
from .svm.files import Model
from .svm.kernel import CLOSE, Kernel
from .svm.linear import Blobs
from .svm.optimality import violation
from .timing import best_of

DEVICES = ("cpu", "opencl")


def _race(bench: Bench, table: str, command: list[str | Path], output: str) -> Row:
    """Runs a command on both devices, each with its own output file. Opening the device is given apart."""
    cpu, gpu = (bench.millrace(*command, bench.scratch / f"{output}.{name}", "--device", name) for name in DEVICES)
    return Row(table, gpu.compute - gpu.opening, {"millrace on the CPU": cpu.compute}, {"Opening, s": gpu.opening})


@dataclass(frozen=True)
class Problem:
    """One of the `svm` job's problems."""

    case: Kernel

    def prepare(self, bench: Bench) -> str:
        return self.case.prepare(bench)

    def measure(self, bench: Bench) -> list[Row]:
        files, model = self.case.files(bench), bench.scratch / "model.opencl"
        training = _race(bench, "GPU training", ["svm", "train", "-q", *self.case.flags(), files.train], "model")
        prediction = _race(bench, "GPU prediction", ["svm", "predict", "-q", files.test, model], "out")
        expected, found = (np.loadtxt(bench.scratch / f"out.{name}") for name in DEVICES)
        note_agreement(prediction, float(np.mean(abs(found - expected) <= CLOSE)), least=1)
        x, y, _ = files.load()
        kernel = {"metric": "rbf", "gamma": self.case.gamma}
        note_violation(training, violation(Model.read(model, x.shape[1]), x, y, self.case.cost or 1, kernel))
        return [training, prediction]


class Linear:
    """Ten million rows by three."""

    case = Blobs(10_000_000, 1)

    def prepare(self, bench: Bench) -> str:
        return self.case.prepare(bench)

    def measure(self, bench: Bench) -> list[Row]:
        x, y = self.case.paths(bench)
        row = _race(bench, "GPU training", ["svm", "train", "-q", "-t", "0", "--labels", y, x], "model")
        expected, found = (Model.read(bench.scratch / f"model.{name}", 3).numbers("rho") for name in DEVICES)
        row.faults.extend(["the threshold differs from the CPU's"] * (not np.allclose(found, expected, atol=0.01)))
        return [row]


class Block:
    """A square block with the kernel function, against PyTorch's bare product."""

    def prepare(self, bench: Bench) -> str:
        return "a binary32 kernel block against PyTorch's matrix product, with TF32 off"

    def measure(self, bench: Bench) -> list[Row]:
        # Only `make gpu-benchmark` installs it.
        torch = importlib.import_module("torch")
        torch.backends.cuda.matmul.allow_tf32 = False
        device, size = ("cuda", 16384) if torch.cuda.is_available() else ("cpu", 1024)
        matrix = torch.rand(size, size, device=device)
        peer, _ = best_of(bench.runs + 1, lambda: (matrix @ matrix.T)[0, 0].item())
        seconds = float(subprocess.check_output([bench.binary.parent / "examples/block_rate", str(size)]))
        return [
            Row("GPU kernel block", seconds, {f"PyTorch on {device}": peer}, {"TFLOP/s": 2e-12 * size**3 / seconds})
        ]


PROBLEMS = ("letter", "indian_pines", "spamassassin", "casp", "mnist", "gisette_like", "fashion", "adult", "diamonds")
CASES: dict[str, Case] = {
    "gpu_block": Block(),
    **{f"gpu_{name}": Problem(case) for name in PROBLEMS if isinstance(case := svm.CASES[name], Kernel)},
    "gpu_linear": Linear(),
}

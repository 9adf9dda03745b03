"""Every type and kernel against LIBSVM 3.37, on real and on seeded data.

MILLRACE=target/release/millrace python -m unittest testbench/peers/test_libsvm.py

DEVICE names the device, which is the CPU by default.
"""

import csv
import ctypes
import itertools
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

# On problems this small, LIBSVM's threads only wait for each other. It reads this as it loads.
os.environ["OMP_NUM_THREADS"] = "1"
from libsvm import svm, svmutil  # noqa: E402

MILLRACE = Path(os.environ["MILLRACE"]).resolve()
SAMPLES = Path(__file__).parent.parent / "samples"
# nu-SVC divides by its margin. At a smaller nu, that magnifies the error of LIBSVM's binary32 cache past 1e-4.
TYPES = ["-s 0 -c 2 -w1 1.5", "-s 1 -n 0.65", "-s 2 -n 0.3", "-s 3 -c 2 -p 0.05", "-s 4 -c 2 -n 0.4"]
# The sigmoid kernel is nearly linear here, so that its problem has one optimum.
KERNELS = ["-t 0", "-t 1 -d 2 -g 0.3 -r 1", "-t 2 -g 0.4", "-t 3 -g 0.02 -r -0.3", "-t 4"]


def heart():
    labels, rows = svmutil.svm_read_problem(str(SAMPLES / "heart_scale"), return_scipy=True)
    return rows.toarray(), labels, labels


def weather():
    """Seattle's days: rain or sun as classes, and the highest temperature as the target."""
    with (SAMPLES / "seattle-weather.csv").open() as file:
        days = [day for day in csv.DictReader(file) if day["weather"] in ("rain", "sun")][:700]
    # A test row equal to a free support vector would lie exactly on the one-class boundary.
    days = {tuple(float(day[name]) for name in ("precipitation", "temp_min", "wind")): day for day in days}
    rows, days = np.array(list(days)), days.values()
    rows = rows / np.abs(rows).max(axis=0) * 2 + 0.2
    labels = np.array([1.0 if day["weather"] == "rain" else 2.0 for day in days])
    return rows, labels, np.array([float(day["temp_max"]) / 20 for day in days])


def seeded():
    random = np.random.default_rng(1)
    labels = random.integers(1, 5, 600)
    rows = (random.normal(size=(5, 12))[labels] * 0.3 + random.normal(size=(600, 12)) * 0.4 + 0.3).round(5)
    rows[random.random(rows.shape) < 0.2] = 0
    return rows, labels.astype(float), np.sin(rows[:, 0] * 2) + rows[:, 1] + random.normal(size=600) * 0.1


def write(path, rows, targets, first_index):
    pairs = [
        {first_index + at: value for at, value in enumerate(row.tolist()) if value or not first_index} for row in rows
    ]
    lines = (
        f"{target!r} " + " ".join(f"{k}:{v!r}" for k, v in row.items())
        for target, row in zip(targets.tolist(), pairs, strict=True)
    )
    path.write_text("\n".join(lines) + "\n")
    return pairs


def millrace(*arguments):
    command = [MILLRACE, "svm", *map(str, arguments), "--device", os.environ.get("DEVICE", "cpu")]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def figures(text, name):
    return np.array(re.findall(rf"\b{name} = ([-+.e\d]+)", text), dtype=float)


class Peer:
    """LIBSVM through its C interface, as a fresh process would run it."""

    def __init__(self, targets, rows, flags):
        self.is_kernel, self.text = "-t 4" in flags, ""
        self.problem = svm.svm_problem(targets.tolist(), rows, isKernel=self.is_kernel)
        self.parameters = svm.svm_parameter(flags)
        self.printer = svm.PRINT_STRING_FUN(self.hear)

    def hear(self, text):
        self.text += text.decode()

    def start(self):
        svm.libsvm.svm_set_print_string_function(self.printer)
        ctypes.CDLL(None).srand(1)

    def train(self):
        self.start()
        return svm.toPyModel(svm.libsvm.svm_train(self.problem, self.parameters))

    def cross_validate(self, folds):
        self.start()
        predictions = (ctypes.c_double * self.problem.l)()
        svm.libsvm.svm_cross_validation(self.problem, self.parameters, folds, predictions)
        return np.array(predictions)

    def predict(self, model, rows, probabilities=False):
        """A row for each: the prediction, then any probabilities."""
        found, space = [], (ctypes.c_double * model.get_nr_class())()
        for row in rows:
            nodes = svm.gen_svm_nodearray(row, isKernel=self.is_kernel)[0]
            if probabilities:
                found.append([svm.libsvm.svm_predict_probability(model, nodes, space), *space])
            else:
                found.append([svm.libsvm.svm_predict(model, nodes)])
        return np.array(found)


class AgainstLibsvm(unittest.TestCase):
    def assert_predictions_equal(self, ours, theirs):
        """Labels differ by at least 1, so one bound serves them and real values."""
        self.assertGreaterEqual((abs(ours - theirs) < 2e-3).mean(), 0.999)

    def compare(self, folder, rows, targets, kind, kernel):
        # Tight enough that both solvers give the optimum itself, and not two points near it.
        flags, regression = f"{kind} {kernel} -e 1e-6", kind[3] in "34"
        split = len(rows) * 2 // 3
        if kernel == "-t 4":
            gram = np.exp(-0.3 * np.abs(rows[:, None] - rows[None, :split]).sum(axis=2))
            rows = np.column_stack([np.arange(1, len(rows) + 1), gram])
        train, test, model, out = (folder / name for name in ("train", "test", "model", "out"))
        train_rows = write(train, rows[:split], targets[:split], int(kernel != "-t 4"))
        test_rows = write(test, rows[split:], targets[split:], int(kernel != "-t 4"))

        def predicted(*options):
            millrace("predict", *options, test, model, out)
            return np.loadtxt(out, skiprows=int(bool(options)), ndmin=2)

        peer = Peer(targets[:split], train_rows, flags)
        theirs, summary = peer.train(), millrace("train", *flags.split(), train, model)
        np.testing.assert_allclose(figures(summary, "obj"), figures(peer.text, "obj"), rtol=1e-4, atol=2e-6)
        self.assertEqual(re.findall(r"(\w+) =", summary), re.findall(r"(\w+) =", peer.text))
        expected = peer.predict(theirs, test_rows)
        self.assert_predictions_equal(predicted(), expected)
        self.assert_predictions_equal(peer.predict(svmutil.svm_load_model(str(model)), test_rows), expected)

        held_out, found = peer.cross_validate(4), millrace("train", *flags.split(), "-v", 4, train)
        if regression:
            np.testing.assert_allclose(figures(found, "error"), np.mean((held_out - targets[:split]) ** 2), rtol=1e-3)
            correlation = np.corrcoef(held_out, targets[:split])[0, 1]
            np.testing.assert_allclose(figures(found, "coefficient"), correlation**2, rtol=1e-3)
        else:
            np.testing.assert_allclose(
                figures(found, "Accuracy"), 100 * np.mean(held_out == targets[:split]), rtol=1e-5
            )

        peer = Peer(targets[:split], train_rows, f"{flags} -b 1")
        theirs = peer.train()
        millrace("train", *flags.split(), "-b", 1, train, model)
        ours = svmutil.svm_load_model(str(model))
        if regression:
            self.assertAlmostEqual(ours.get_svr_probability() / theirs.get_svr_probability(), 1, delta=1e-3)
        elif kind[3] == "2":
            # Support vectors on the boundary fall on either side of it by rounding, which moves the
            # quantiles, and the probability goes in steps. So the marks are held to their definition.
            self.check_marks(peer, ours, train_rows)
        else:
            np.testing.assert_allclose(predicted("-b", 1), peer.predict(theirs, test_rows, True), atol=0.01)
        if not regression:
            np.testing.assert_allclose(predicted("-b", 1), peer.predict(ours, test_rows, True), atol=1e-5)
        svmutil.svm_save_model(str(model), theirs)
        self.assert_predictions_equal(predicted(), expected)
        if not regression:
            np.testing.assert_allclose(predicted("-b", 1), peer.predict(theirs, test_rows, True), atol=1e-4)
        if kind[3] in "01":
            found = millrace("train", *flags.split(), "-b", 1, "-v", 3, train)
            np.testing.assert_allclose(
                figures(found, "Accuracy"), 100 * np.mean(peer.cross_validate(3) == targets[:split]), rtol=1e-5
            )

    def check_marks(self, peer, model, rows):
        value, decisions = ctypes.c_double(), []
        for row in rows:
            svm.libsvm.svm_predict_values(
                model, svm.gen_svm_nodearray(row, isKernel=peer.is_kernel)[0], ctypes.byref(value)
            )
            decisions.append(value.value)
        decisions = np.sort(decisions)

        def marks(below):
            above = len(decisions) - below
            edges = [decisions[i * below // 5] for i in range(5)] + [0]
            edges += [decisions[below - 1 + i * above // 5] for i in range(1, 6)]
            return np.convolve(edges, [0.5, 0.5], "valid")

        splits = range(np.searchsorted(decisions, -1e-10), np.searchsorted(decisions, 1e-10) + 1)
        self.assertTrue(any(np.allclose(marks(below), model.prob_density_marks[:10], atol=1e-9) for below in splits))

    def test_every_type_and_kernel(self):
        for source in (heart, weather, seeded):
            rows, labels, targets = source()
            for kind, kernel in itertools.product(TYPES, KERNELS):
                with self.subTest(f"{source.__name__} {kind} {kernel}"), tempfile.TemporaryDirectory() as folder:
                    self.compare(Path(folder), rows, targets if kind[3] in "34" else labels, kind, kernel)

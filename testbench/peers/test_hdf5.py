"""Our HDF5 files in h5py and h5dump, and h5py's in millrace.

MILLRACE=target/release/millrace python -m unittest testbench/peers/test_hdf5.py
"""

import gzip
import itertools
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import h5py
import numpy as np

MILLRACE = Path(os.environ["MILLRACE"]).resolve()
HEART = Path(__file__).resolve().parent.parent / "samples" / "heart_scale"


def parse(text, width, leading=1):
    """The leading numbers, the values and the presence of each feature."""
    lines = [line.split() for line in text.splitlines()]
    values, present = np.zeros((len(lines), width)), np.zeros((len(lines), width), np.uint8)
    for row, words in enumerate(lines):
        for index, value in (word.split(":") for word in words[leading:]):
            values[row, int(index) - 1], present[row, int(index) - 1] = float(value), 1
    return np.array([words[:leading] for words in lines], float), values, present


class Hdf5(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(self, arguments, status=0):
        done = subprocess.run([MILLRACE, *arguments.split()], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout

    def write(self, name, attributes=(), options=(), **datasets):
        with h5py.File(self.folder / name, "w") as file:
            file.attrs.update(attributes)
            for key, values in datasets.items():
                file.create_dataset(key, data=values, **dict(options))

    def test_our_data_has_the_published_layout(self):
        self.call(f"convert {HEART} heart.h5")
        labels, values, present = parse(HEART.read_text(), 13)
        with h5py.File(self.folder / "heart.h5") as file:
            counts = {"DenseFeatureCount": 3510, "SparseFeatureCount": present.sum(), "ChunkCount": 64}
            for name, count in (counts | {"CompressionLevel": 4}).items():
                self.assertEqual((file.attrs[name], file.attrs[name].dtype), (count, np.int32))
            for name, expected in {"class": labels, "feature_value": np.float32(values), "densitymap": present}.items():
                np.testing.assert_array_equal(file[name][()], expected, strict=True)
                self.assertEqual((file[name].compression, file[name].chunks), ("gzip", (5, expected.shape[1])))
        dump = subprocess.check_output(["h5dump", self.folder / "heart.h5"], text=True)
        self.assertIn("(0,0): 0.708333, 1, 1, -0.320755,", dump)

    def test_large_values_and_counts_are_kept(self):
        (self.folder / "far").write_text("1 1:1700000100\n" + "2 2000000000:0.5\n")
        self.call("convert far far.h5")
        with h5py.File(self.folder / "far.h5") as file:
            self.assertEqual(file.attrs["DenseFeatureCount"], 4_000_000_000)
            found = [file[name][()].tolist() for name in ("row_start", "sparse_feature", "sparse_value")]
            self.assertEqual(found, [[0, 1, 2], [1, 2_000_000_000], [1700000100, 0.5]])

    def test_the_layout_is_read_however_h5py_stores_it(self):
        random = np.random.default_rng(1)
        present = np.uint8(random.random((700, 300)) < 0.4)
        values, labels = random.integers(9, size=present.shape) * present, random.integers(3, size=(700, 1))
        storages = [{}, {"chunks": True}, {"compression": "lzf"}, {"compression": "gzip", "fletcher32": True}]
        storages += [{"compression": "gzip", "shuffle": shuffle} for shuffle in (False, True)]
        for options, kind in itertools.product(storages, ["<f4", ">f4", "<f8", "<i2"]):
            datasets = {"class": np.float64(labels), "feature_value": values.astype(kind), "densitymap": present}
            self.write("x.h5", {"SparseFeatureCount": np.int32(-7)}, options, **datasets)
            for found, expected in zip(parse(self.call("convert x.h5 -"), 300), (labels, values, present), strict=True):
                np.testing.assert_array_equal(found, expected, f"{options} {kind}")

    def test_any_numeric_dataset_can_be_named(self):
        x, words = np.array([[0, 1], [1, 1], [1, 0], [0, 0]]), np.array(["cat", "dog", "dog", "cat"], "S")
        for kind in ["?", "u1", "i1", ">u2", "i4", "u8", "f2", "f4", "f8"]:
            self.write("a.h5", options={"compression": "gzip"}, **{"set/x": x.astype(kind), "set/y": words})
            table = (
                self.call("convert a.h5:/set/x --labels a.h5:/set/y out.csv") + (self.folder / "out.csv").read_text()
            )
            self.assertEqual(table, "label,x1,x2\ncat,0,1\ndog,1,1\ndog,1,0\ncat,0,0\n", kind)
        self.assertIn('"/set/x" (4 × 2 of float64), "/set/y" (4 of strings', self.call("mi a.h5", 1))
        self.write("b.h5", only=x)
        (self.folder / "b.h5.gz").write_bytes(gzip.compress((self.folder / "b.h5").read_bytes()))
        self.assertEqual(json.loads(self.call("mi b.h5.gz --format json"))[0]["n"], 4)

    def test_the_layout_of_parallel_laid_is_read_up_to_its_data_columns(self):
        random = np.random.default_rng(3)
        bits = random.integers(-1, 2, size=(60, 700), dtype="i1")
        classes = np.int8(bits[:, [600]] == -1)
        bits[:, 650:] = classes
        for options in [{}, {"compression": "gzip"}]:
            self.write("laid.h5", (), options, **{"database": bits, "class": classes})
            with h5py.File(self.folder / "laid.h5", "a") as file:
                file["database"].attrs["ncols_data"] = 650
            self.call("convert laid.h5 laid.csv")
            for name in ("laid.h5", "laid.csv"):
                chosen = json.loads(self.call(f"select laid {name} -o few.npy --format json"))
                self.assertEqual([row["index"] for row in chosen], [600])
                np.testing.assert_array_equal(np.load(self.folder / "few.npy"), bits[:, [600]])

    def test_models_go_both_ways(self):
        random = np.random.default_rng(2)
        rows = "".join(
            f"{row % 3 + 5} 1:{random.random():.3} 3:{row % 3 + random.random():.3}\n" for row in range(1500)
        )
        (self.folder / "rows").write_text(rows)
        self.call("svm train -t 1 -d 2 -g 0.25 -r 1 -c 0.003 rows text")
        self.call("convert text ours.h5")
        text = (self.folder / "text").read_text()
        coefficients, vectors, present = parse(text.split("\nSV\n")[1], 3, leading=2)
        with h5py.File(self.folder / "ours.h5") as file:
            for name, expected in {"SV": vectors, "sv_coef": coefficients, "densitymap": present}.items():
                np.testing.assert_array_equal(file[name][()], expected, strict=True)
            datasets = {name: file[name][()] for name in file}
            attributes = {name: file.attrs[name] for name in ("FeatureCount", "nr_class", "total_sv")}
            self.assertEqual([file.attrs[name] for name in ("svm_type", "kernel_type")], [b"c_svc", b"polynomial"])
        subprocess.run(["h5dump", self.folder / "ours.h5"], check=True, stdout=subprocess.DEVNULL)

        attributes |= {"svm_type": np.bytes_("c_svc"), "kernel_type": "polynomial"}
        by_vector = {"label": np.repeat(datasets["label"], datasets["nr_sv"])[:, None], "sv_coef": coefficients.T}
        for changes in [{}, by_vector]:
            self.write("theirs.h5", attributes, **(datasets | changes))
            self.assertIn(
                "gamma with -g, coef0 with -r, degree with -d", self.call("svm predict rows theirs.h5 out", 1)
            )
            self.assertEqual(self.call("convert theirs.h5 - -d 2 -g 0.25 -r 1"), text)

    def test_faulty_files_are_refused_with_the_cause(self):
        good = {"class": np.ones((3, 1)), "feature_value": np.ones((3, 2), "f4"), "densitymap": np.ones((3, 2), "u1")}
        compressed = {"row_start": [0, 1, 2, 3], "sparse_feature": [1, 2, 3], "sparse_value": [1.0, 2.0, 3.0]}
        for changes, message in [
            ({"class": np.ones(4)}, '"class" (4 of float64) should be 3 × 1'),
            ({"densitymap": np.ones((2, 3), "u1")}, "should be 3 × 2"),
            ({"feature_value": np.ones((3, 2, 2))}, "more than two axes"),
            ({"feature_value": np.full((3, 2), b"one")}, "does not hold numbers"),
            ({"feature_value": np.array([[1, 1], [1, np.nan], [1, 1]])}, "holds NaN in row 2, feature 2"),
            (compressed | {"row_start": [0, 2, 1, 3]}, "must rise from 0"),
            (compressed | {"row_start": [0, 3, 3, 3], "sparse_feature": [1, 1, 2]}, "does not rise in row 1"),
        ]:
            self.write("bad.h5", **(good | changes))
            self.assertIn(message, self.call("svm train bad.h5", 1))
        self.write("bad.h5", {"FormatVersion": 2}, **good)
        self.assertIn("has version 2, and this millrace reads up to 1", self.call("info bad.h5", 1))
        with h5py.File(self.folder / "bad.h5", "w") as file:
            file.create_dataset("feature_value", (10**9, 10**5), "f4", chunks=(10, 100))
        self.assertIn("declares over 5000 times", self.call("svm train -s 2 bad.h5", 1))

"""LIBSVM's text files: data to write and read, and models to read."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.datasets import load_svmlight_file

from ..datasets import Recipe
from ..job import Bench


@dataclass(frozen=True)
class Files:
    """A data set on disk. `about` holds its shape, and is written last to mark the others as whole."""

    train: Path
    test: Path
    about: Path

    @staticmethod
    def of(recipe: Recipe, bench: Bench, classes: bool = True) -> "Files":
        """The files of a data set, which are written the first time."""
        files = Files(*(bench.data / f"{recipe.__name__}.{part}" for part in ("train", "test", "about")))
        if not files.about.exists():
            data = recipe(bench.packages)
            train = np.flatnonzero(data.train)
            shape = f"{len(train):,} × {data.x.shape[1]:,}"
            if classes:
                # A tied vote goes to the class that came first in millrace, and to the lowest in scikit-learn.
                firsts = np.unique(data.y[train], return_index=True)[1]
                train = np.concatenate([train[firsts], np.delete(train, firsts)])
                shape += f", {len(firsts)} classes"
            _write(files.train, data.x[train], data.y[train])
            _write(files.test, data.x[~data.train], data.y[~data.train])
            files.about.write_text(shape, encoding="utf-8")
        return files

    @property
    def shape(self) -> str:
        """The training part's rows, columns and classes, in words."""
        return self.about.read_text(encoding="utf-8")

    def load(self) -> tuple[csr_matrix, np.ndarray, csr_matrix]:
        """The training rows, their labels and the test rows, with exactly the values that millrace reads."""
        (x, y), (test, _) = (load_svmlight_file(path, zero_based=False) for path in (self.train, self.test))
        width = max(x.shape[1], test.shape[1])
        # Building a matrix anew narrows its indices to the 32 bits that the peers take.
        x, test = (csr_matrix((m.data, m.indices, m.indptr), (m.shape[0], width)) for m in (x, test))
        return x, y, test


@dataclass(frozen=True)
class Model:
    """A saved model: its header's words by key, and a row of coefficients for each support vector."""

    header: dict[str, list[str]]
    coefficients: np.ndarray
    vectors: csr_matrix

    @staticmethod
    def read(path: Path, width: int) -> "Model":
        """Reads a model whose vectors have `width` columns."""
        top, _, body = path.read_text().partition("\nSV\n")
        header = {words[0]: words[1:] for words in map(str.split, top.splitlines())}
        count = int(header["nr_class"][0]) - 1
        lines = [line.split(maxsplit=count) for line in body.splitlines() if not line.startswith("#")]
        pairs = "\n".join(" ".join(["0", *words[count:]]) for words in lines)
        vectors, _ = load_svmlight_file(io.BytesIO(pairs.encode()), n_features=width, zero_based=False)
        return Model(header, np.array([words[:count] for words in lines], float), vectors)

    def numbers(self, key: str) -> np.ndarray:
        """The values on one line of the header."""
        return np.array(self.header[key], float)


def dense_if_full(rows: csr_matrix, like: csr_matrix) -> Any:
    """`rows` as an array, unless `like` is so empty that sparse products are faster."""
    return rows.toarray() if 50 * like.nnz > like.shape[0] * like.shape[1] else rows


def _write(path: Path, x: Any, y: np.ndarray) -> None:
    """Values get the six digits that svm-scale gives them."""
    rows = csr_matrix(x).sorted_indices()
    with path.open("w") as file:
        for label, start, end in zip(y, rows.indptr[:-1], rows.indptr[1:], strict=True):
            pairs = map(" {}:{:.6g}".format, (rows.indices[start:end] + 1).tolist(), rows.data[start:end].tolist())
            file.write(f"{label:.8g}{''.join(pairs)}\n")

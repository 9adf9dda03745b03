"""Nyström and MBO against numpy, graphlearning and k-means."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import graphlearning as gl
import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score

from . import datasets
from .job import Bench, Case, Row, process_facts
from .timing import Run, best_of, run_millrace

BANDS, SEEDS = 129, 5
Labeller = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def _share_of_each_class(share: float) -> Labeller:
    def label(truth: np.ndarray, random: np.random.Generator) -> np.ndarray:
        known = np.zeros_like(truth)
        for name in np.unique(truth[truth > 0]):
            members = np.flatnonzero(truth == name)
            known.flat[random.choice(members, max(1, round(share * len(members))), replace=False)] = name
        return known

    return label


def _one_region(truth: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The tenth of each class that is nearest to one of its pixels."""
    known = np.zeros_like(truth)
    for name in np.unique(truth[truth > 0]):
        members = np.argwhere(truth == name)
        nearest = members[np.argsort(((members - random.choice(members)) ** 2).sum(axis=1))]
        known[tuple(nearest[: max(1, round(len(members) / 10))].T)] = name
    return known


def _pines(bench: Bench) -> tuple[np.ndarray, np.ndarray]:
    return datasets.indian_pines_scene(bench.packages)


def _mnist(bench: Bench) -> tuple[np.ndarray, np.ndarray]:
    digits = datasets.mnist(bench.packages)
    return digits.x[digits.train].astype(np.float32), digits.y[digits.train] + 1


def _labels(bench: Bench, arguments: list[str | Path], seed: int) -> tuple[Run, np.ndarray]:
    out = bench.scratch / "labels.npy"
    return run_millrace(bench.binary, ["graph", *arguments, "--seed", str(seed), "-o", out]), np.load(out)


def _graphlearning(x: np.ndarray, known: np.ndarray, truth: np.ndarray) -> dict[str, tuple[float, float]]:
    """The seconds and the accuracy of each method, on a graph of 10 neighbours."""
    labelled, judged = np.flatnonzero(known), (truth > 0) & (known == 0)
    building, graph = best_of(1, lambda: gl.weightmatrix.knn(x.astype(float), 10))
    results = {}
    for method in (gl.ssl.laplace, gl.ssl.poisson, gl.ssl.randomwalk, gl.ssl.graph_nearest_neighbor):
        seconds, found = best_of(1, partial(method(graph).fit_predict, labelled, known[labelled].astype(int) - 1))
        results[f"graphlearning's {method.__name__}"] = (
            building + seconds,
            100 * np.mean(found[judged] + 1 == truth[judged]),
        )
    return results


@dataclass(frozen=True)
class Classify:
    """Default settings, as the mean of five seeds. Accuracy is on the points that have a class and got no label."""

    scene: Callable[[Bench], tuple[np.ndarray, np.ndarray]]
    labeller: Labeller
    flags: tuple[str, ...] = ()
    has_peer: bool = False

    def prepare(self, bench: Bench) -> str:
        return f"graph classify {' '.join(self.flags)}"

    def measure(self, bench: Bench) -> list[Row]:
        (x, truth), data, labels = self.scene(bench), bench.scratch / "x.npy", bench.scratch / "known.npy"
        np.save(data, x)
        seconds, accuracy = [], []
        for seed in range(SEEDS):
            known = self.labeller(truth, np.random.default_rng(seed))
            np.save(labels, known)
            run, found = _labels(bench, ["classify", data, "--labels", labels, *self.flags], seed)
            seconds.append(run.compute)
            accuracy.append(100 * np.mean((found == truth)[(truth > 0) & (known == 0)]))
        facts: dict[str, float | str] = {"Accuracy, %": float(np.mean(accuracy))}
        if not self.has_peer:
            return [Row("Graph classification", float(np.mean(seconds)), {}, facts, charted=False)]
        peers = _graphlearning(x.reshape(truth.size, -1), known.ravel(), truth.ravel())
        best = max(peers, key=lambda name: peers[name][1])
        facts["The peer's, %"] = peers[best][1]
        return [Row("Graph classification of single pixels", float(np.mean(seconds)), {best: peers[best][0]}, facts)]


@dataclass(frozen=True)
class Cluster:
    """Indian Pines into 16, as the mean of five seeds. The peer is one start of k-means on the single pixels."""

    flags: tuple[str, ...] = ()

    def prepare(self, bench: Bench) -> str:
        return f"graph cluster {' '.join(self.flags)}"

    def measure(self, bench: Bench) -> list[Row]:
        (x, truth), data, figures = _pines(bench), bench.scratch / "x.npy", []
        np.save(data, x)
        for seed in range(SEEDS):
            run, found = _labels(bench, ["cluster", data, "-k", "16", *self.flags], seed)
            seconds, peer = best_of(1, partial(KMeans(16, random_state=seed).fit_predict, x.reshape(truth.size, -1)))
            scores = (
                normalized_mutual_info_score(truth[truth > 0], own.reshape(truth.shape)[truth > 0])
                for own in (found, peer)
            )
            figures.append([run.compute, seconds, *scores])
        own, others, score, other_score = np.mean(figures, axis=0)
        return [
            Row("Graph clustering", own, {"k-means": others}, {"NMI": score, "The peer's": other_score}, charted=False)
        ]


def _synthetic(bench: Bench, points: int) -> list[Path]:
    """Files of noisy spectra in 16 classes: the spectra, the classes, and those of a hundredth of the points."""
    paths = [bench.data / f"spectra_{points}{part}.npy" for part in ("", ".truth", ".known")]
    if not paths[2].exists():
        random = np.random.default_rng(1)
        centres, classes = random.random((16, BANDS), np.float32), random.integers(16, size=points, dtype=np.int8)
        spectra = np.lib.format.open_memmap(paths[0], "w+", np.float32, (points, BANDS))
        for first in range(0, points, 1 << 18):
            some = classes[first : first + (1 << 18)]
            spectra[first : first + len(some)] = centres[some] + 2 * random.random((len(some), BANDS), np.float32) - 1
        spectra.flush()
        np.save(paths[1], classes + 1)
        np.save(paths[2], (classes + 1) * (random.random(points) < 0.01))
    return paths


def _nystrom(x: np.ndarray, samples: int, tau: float, count: int) -> np.ndarray:
    """The leading eigenvectors in binary64, in place wherever numpy allows it, with the first points as samples."""
    x = x / np.sqrt(np.einsum("ij,ij->i", x, x))[:, None]
    weights = x @ (x[:samples].T / tau)
    weights -= 1 / tau
    np.exp(weights, out=weights)
    values, vectors = np.linalg.eigh(weights[:samples])
    psi = weights @ (vectors * values**-0.5)
    psi *= ((psi @ psi.sum(axis=0)) ** -0.5)[:, None]
    values, vectors = np.linalg.eigh(psi.T @ psi)
    return np.asarray(psi @ (vectors * values**-0.5)[:, : -count - 1 : -1])


@dataclass(frozen=True)
class Embed:
    """A million points and 100 samples."""

    count: int

    def prepare(self, bench: Bench) -> str:
        _synthetic(bench, 1_000_000)
        return f"{self.count} eigenvectors of 1,000,000 × {BANDS}"

    def measure(self, bench: Bench) -> list[Row]:
        data, out = _synthetic(bench, 1_000_000)[0], bench.scratch / "vectors.npy"
        flags = ["-k", str(self.count), "--tau", "0.3", "--sample-at", ",".join(map(str, range(100)))]
        run = bench.millrace("graph", "embed", data, *flags, "-o", out)
        seconds, expected = best_of(bench.runs, partial(_nystrom, np.load(data).astype(float), 100, 0.3, self.count))
        cosines = np.einsum("ij,ij->j", np.load(out), expected)
        faults = ["the eigenvectors differ from numpy's"] * bool(abs(abs(cosines) - 1).max() > 1e-8)
        return [Row("Graph embedding", run.compute, {"numpy": seconds}, process_facts(run), faults)]


@dataclass(frozen=True)
class Large:
    """The size of Meng and others' video, from a file of 7 GB, with 100 samples."""

    points: int = 13_475_840

    def prepare(self, bench: Bench) -> str:
        _synthetic(bench, self.points)
        return f"graph classify on {self.points:,} × {BANDS}"

    def measure(self, bench: Bench) -> list[Row]:
        data, truth, known = _synthetic(bench, self.points)
        run, found = _labels(bench, ["classify", data, "--labels", known, "--samples", "100"], 1)
        facts = {"Accuracy, %": 100 * float(np.mean(found == np.load(truth))), **process_facts(run)}
        return [Row("Graph classification from a file", run.compute, {}, facts, charted=False)]


SINGLE = ("--patch", "1")
CASES: dict[str, Case] = {
    "pines_patches": Classify(_pines, _share_of_each_class(0.1)),
    "pines_pixels": Classify(_pines, _share_of_each_class(0.1), SINGLE, has_peer=True),
    "regions_patches": Classify(_pines, _one_region),
    "regions_pixels": Classify(_pines, _one_region, SINGLE),
    "mnist_few": Classify(_mnist, _share_of_each_class(0.01)),
    "cluster_patches": Cluster(),
    "cluster_pixels": Cluster(SINGLE),
    "embed_10": Embed(10),
    "embed_100": Embed(100),
    "full_size": Large(),
}

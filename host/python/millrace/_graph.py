"""Classes from few labels or none, by the MBO scheme on a graph of all points."""

import sys
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin

from . import _arrays, _native, _running
from ._checks import begin_fit
from ._running import Seed

_NARROW = (np.uint8, np.int8, np.uint16, np.int16, np.float16)
"""Types that binary32 holds exactly."""


def _marked(y: Any, unlabelled: Any) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """`y` as an array, and where it has a label."""
    if isinstance(y, list | np.ndarray) and (pandas := sys.modules.get("pandas")) and np.asarray(y).dtype == object:
        # Comparing pandas' NA raises an error.
        y = np.where(pandas.isna(np.asarray(y)) | np.ma.getmask(y), np.array(None), np.asarray(y))
    is_gap = np.asarray(y.isna() if hasattr(y, "isna") else np.ma.getmask(y))
    y = np.asarray(y.to_numpy(object, na_value=None) if hasattr(y, "isna") and is_gap.any() else y)
    # In a list of words and marks, numpy turns the marks into words too.
    marks = [str(unlabelled), "nan"] if y.dtype.kind == "U" else [unlabelled, *[None] * (y.dtype == object)]
    return y, ~(is_gap | (y != y) | np.any([y == mark for mark in marks], axis=0))


class _Graph(BaseEstimator):
    weights: str | None
    tau: float | None
    samples: int | None
    patch: int | None
    dt: float | None
    mu: float | None
    random_state: Seed
    device: str | None
    n_jobs: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags

    def _points(self, X: Any) -> tuple[Any, tuple[int, ...]]:
        """A row for each point, and the axes that they lie along."""
        begin_fit(self)
        if isinstance(X, np.ma.MaskedArray):
            X = np.ma.filled(X.astype(np.result_type(X.dtype, np.float32)), np.nan)
        X = X if hasattr(X, "shape") else np.asarray(X)
        shape = tuple(X.shape[:-1])
        if len(shape) > 3:
            raise ValueError(f"X has {len(X.shape)} axes, and a scene at most four: frames, lines, pixels and bands")
        if len(shape) > 1:
            X = np.asarray(X).reshape(np.prod(shape), X.shape[-1])
        if isinstance(X, np.ndarray) and X.dtype in _NARROW:
            X = X.astype(np.float32)
        return _arrays.borrowed(_arrays.features(self, X, reset=True, gaps=True)), shape

    def _label(self, scheme: Any, points: Any, shape: tuple[int, ...], guide: Any) -> NDArray[np.int32]:
        """The labels from a native `scheme`: from 1, or 0 for a point without data."""
        settings = {name: getattr(self, name) for name in ("weights", "tau", "samples", "patch", "dt", "mu")}
        settings |= {"shape": shape, "seed": _running.seed(self.random_state)}
        found = scheme(points, guide, settings, _running.place(self.device, self.n_jobs))
        self.weights_, self.tau_, self.dt_, self.mu_ = (found[name] for name in ("weights", "tau", "dt", "mu"))
        self.samples_, self.n_iter_ = found["samples"].astype(np.intp), found["steps"]
        return found["labels"].reshape(shape)


class MBOClassifier(_Graph):
    """Labels every point from a few that are labelled. It leaves no model for other points.

    In `y`, the value `unlabelled` marks a point without a label. That is -1, as in scikit-learn; for the maps
    of the command, give `unlabelled=0`. `weights`, `tau`, `samples`, `patch`, `dt` and `mu` are the command's
    options, and come from the data by default.

    `transduction_` has each point's class, or `unlabelled` if it holds no data. `weights_`, `tau_`, `samples_`,
    `dt_` and `mu_` are what was used, and `n_iter_` the steps taken.
    """

    def __init__(
        self,
        *,
        unlabelled: Any = -1,
        weights: str | None = None,
        tau: float | None = None,
        samples: int | None = None,
        patch: int | None = None,
        dt: float | None = None,
        mu: float | None = None,
        random_state: Seed = None,
        device: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.unlabelled, self.random_state, self.device, self.n_jobs = unlabelled, random_state, device, n_jobs
        self.weights, self.tau, self.samples, self.patch, self.dt, self.mu = weights, tau, samples, patch, dt, mu

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is a table, or an image or a video with its bands last. `y` has its shape without that axis.

        None, NaN and a mask in `y` mark an unlabelled point too.
        """
        points, shape = self._points(X)
        y, is_known = _marked(y, self.unlabelled)
        if y.shape not in (shape, (np.prod(shape),)):
            raise ValueError(f"y must have a label for each point, in the shape {shape}, not {y.shape}")
        if is_known.all():
            raise ValueError(f"no label is {self.unlabelled!r}, so none is left to find; `unlabelled` sets that mark")
        given = np.array(y[is_known].tolist()) if y.dtype == object else y[is_known]
        classes, places = _arrays.classes(given)
        if len(classes) < 2:
            raise ValueError(f"y must have at least 2 classes beside {self.unlabelled!r}, and it has {len(classes)}")
        known = np.zeros(y.size, np.int32)
        known[is_known.ravel()] = places + 1
        labels = self._label(_native.classify, points, shape, known)
        self.classes_, self.transduction_ = classes, classes[labels - 1]
        if not labels.all():
            are_numbers = classes.dtype.kind in "iuf" and np.asarray(self.unlabelled).dtype.kind in "iuf"
            mark = np.array(self.unlabelled, None if are_numbers else object)
            self.transduction_ = np.where(labels == 0, mark, self.transduction_)
        return self

    def fit_predict(self, X: Any, y: Any) -> NDArray[Any]:
        """`fit`, and then `transduction_`."""
        return self.fit(X, y).transduction_


class MBOClustering(ClusterMixin, _Graph):
    """Splits the points into `n_clusters`, starting from k-means.

    `weights`, `tau`, `samples`, `patch`, `dt` and `mu` are the command's options, and come from the data by default.

    `labels_` has each point's cluster from 0, or -1 if it holds no data. `weights_`, `tau_`, `samples_`, `dt_` and
    `mu_` are what was used, and `n_iter_` the steps taken.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        weights: str | None = None,
        tau: float | None = None,
        samples: int | None = None,
        patch: int | None = None,
        dt: float | None = None,
        mu: float | None = None,
        random_state: Seed = None,
        device: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters, self.random_state, self.device, self.n_jobs = n_clusters, random_state, device, n_jobs
        self.weights, self.tau, self.samples, self.patch, self.dt, self.mu = weights, tau, samples, patch, dt, mu

    def fit(self, X: Any, y: Any = None) -> Self:
        """`X` is a table, or an image or a video with its bands last. `y` is not used."""
        labels = self._label(_native.cluster, *self._points(X), self.n_clusters)
        self.labels_ = labels - 1
        if (found := np.count_nonzero(np.bincount(labels.ravel())[1:])) < self.n_clusters:
            warnings.warn(f"only {found} of the {self.n_clusters} clusters have points", stacklevel=2)
        return self

"""The SVMs against scikit-learn's, and on each kind of input."""

import copy
import pickle
import tracemalloc

import millrace
import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning

SVMS = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]


def problem(name="SVC", classes=3, rows=120):
    """Rows with many zeros, and classes that do not first appear in their order."""
    X, y = make_classification(rows, 6, n_informative=5, n_redundant=0, n_classes=classes, random_state=3)
    X[np.abs(X) < 0.5] = 0
    return X, X[:, 0] + np.sin(X[:, 1]) if "SVR" in name else np.array([7, -2, 40, 3])[y]


def dense(values):
    return values.toarray() if sparse.issparse(values) else values


def values_of(estimator, X):
    return getattr(estimator, "decision_function", estimator.predict)(X)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize(("name", "classes"), [*((name, 2) for name in SVMS), ("SVC", 4), ("NuSVC", 3)])
def test_attributes_and_values_are_scikit_learns(name, classes, kernel, form):
    X, y = problem(name, classes)
    X, weights = form(X + 2 * (X > 0)), np.random.default_rng(1).uniform(0.5, 2, len(y))
    settings = {"kernel": kernel, "tol": 1e-7, "coef0": 0.5} | ({"nu": 0.75} if name == "NuSVC" else {})
    ours, theirs = (getattr(own, name)(**settings).fit(X, y, weights) for own in (millrace, sklearn.svm))
    close = {"rtol": 2e-3, "atol": 2e-3}
    assert_allclose(values_of(ours, X), values_of(theirs, X), **close)
    assert_allclose(ours.intercept_, theirs.intercept_, **close)
    assert_array_equal(dense(ours.support_vectors_), dense(X)[ours.support_])
    assert sparse.issparse(ours.dual_coef_) == sparse.issparse(ours.support_vectors_) == sparse.issparse(X)
    assert (ours.shape_fit_, ours.fit_status_, np.shape(ours.n_iter_)) == (X.shape, 0, np.shape(theirs.n_iter_))
    if kernel == "linear":
        # Its coefficients need not be unique, but the plane is.
        assert_allclose(dense(ours.coef_), dense(theirs.coef_), **close)
    else:
        assert ours._gamma == pytest.approx(theirs._gamma, rel=1e-12)
        assert_array_equal(ours.support_, theirs.support_)
        assert_array_equal(ours.n_support_, theirs.n_support_)
        assert_allclose(dense(ours.dual_coef_), dense(theirs.dual_coef_), **close)


@pytest.mark.parametrize("class_weight", [None, "balanced", {7: 3.0, 40: 0.2}])
def test_class_weights_and_tied_votes_are_scikit_learns(class_weight):
    X, y = problem(classes=4)
    y[:20] = 7
    ours, theirs = (own.SVC(class_weight=class_weight, tol=1e-7).fit(X, y) for own in (millrace, sklearn.svm))
    points = np.random.default_rng(1).normal(size=(500, 6))
    votes = np.sort(theirs.decision_function(points).round())
    assert class_weight or (votes[:, -1] == votes[:, -2]).any()
    assert_array_equal(ours.class_weight_, theirs.class_weight_)
    assert_array_equal(ours.predict(points), theirs.predict(points))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_are_near_scikit_learns(classes):
    X, y = problem(classes=classes, rows=400)
    ours, theirs = (own.SVC(probability=True, random_state=4).fit(X, y) for own in (millrace, sklearn.svm))
    assert np.abs(ours.predict_proba(X) - theirs.predict_proba(X)).mean() < 0.02
    assert_allclose(ours.probA_, theirs.probA_, rtol=0.25)


def test_rows_and_classes_without_weight_take_no_part():
    X, y = problem()
    kept = np.flatnonzero(y != -2)
    expected = millrace.SVC(gamma=0.1).fit(X[kept], y[kept])
    by_row = millrace.SVC(gamma=0.1).fit(X, y, np.where(y == -2, -1.0, 1.0))
    for fitted in by_row, millrace.SVC(gamma=0.1, class_weight={-2: 0}).fit(X, y):
        assert_array_equal(fitted.classes_, [7, 40])
        assert_array_equal(fitted.support_, kept[expected.support_])
        assert_allclose(fitted.decision_function(X), expected.decision_function(X), atol=2e-3)


def shuffled_rows(X):
    """Compressed rows whose indices fall, and in which each value is stored as two halves."""
    rows = sparse.csr_matrix(X[:, ::-1])
    return sparse.csr_array((np.repeat(rows.data / 2, 2), np.repeat(5 - rows.indices, 2), 2 * rows.indptr), X.shape)


def unaligned(X):
    records = np.zeros(len(X), [("flag", "u1"), ("row", "f8", X.shape[1])])
    records["row"] = X
    return records["row"]


def wide_indices(X):
    rows = sparse.csr_array(X)
    rows.indices, rows.indptr = rows.indices.astype(np.int64), rows.indptr.astype(np.int64)
    return rows


@pytest.mark.parametrize(
    "form",
    [
        np.float32,
        np.asfortranarray,
        np.ndarray.tolist,
        sparse.coo_array,
        shuffled_rows,
        unaligned,
        wide_indices,
        lambda X: X.astype(">f8"),
        lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
        lambda X: sparse.csr_matrix(X, dtype=np.float32),
    ],
)
def test_every_form_of_the_rows_gives_the_same_model(form):
    X, y = problem()
    X = X.astype(np.float32).astype(np.float64)
    expected = millrace.SVC(tol=1e-8).fit(X, y).decision_function(X)
    assert_allclose(millrace.SVC(tol=1e-8).fit(form(X), y).decision_function(form(X)), expected, atol=1e-6)


@pytest.mark.parametrize("form", [np.float32, np.float64, np.asfortranarray, sparse.csr_matrix])
def test_numpy_makes_no_copy_of_the_rows(form):
    X, y = form(np.random.default_rng(1).random((200, 2000))), np.arange(200) % 2
    tracemalloc.start()
    millrace.SVC().fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * 2000


@pytest.mark.parametrize("name", SVMS)
def test_a_pickle_and_a_copy_predict_the_same_bits(name):
    X, y = problem(name)
    fitted = getattr(millrace, name)().fit(X, y)
    for other in pickle.loads(pickle.dumps(fitted)), copy.deepcopy(fitted):
        assert_array_equal(values_of(other, X), values_of(fitted, X))
        assert_array_equal(other.dual_coef_, fitted.dual_coef_)


def test_the_simulator_and_any_number_of_threads_agree():
    X, y = problem(rows=45)
    one, three, card = (
        millrace.SVC(tol=1e-6, **place).fit(X, y).decision_function(X)
        for place in ({"n_jobs": 1}, {"n_jobs": 3}, {"device": "sim"})
    )
    assert_array_equal(one, three)
    assert_allclose(card, one, atol=1e-4)


def test_max_iter_bounds_the_steps_and_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=5"):
        fitted = millrace.SVC(max_iter=5).fit(*problem())
    assert fitted.fit_status_ == 1 and fitted.n_iter_.tolist() == [5, 5, 5]


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"C": 0}, ValueError, "C must be a number above 0, not 0"),
        ({"gamma": "wide"}, ValueError, "gamma must be .* 'scale' or 'auto', not 'wide'"),
        ({"degree": 2**40}, ValueError, "degree must be a whole number"),
        ({"n_jobs": 0}, ValueError, "n_jobs must be"),
        ({"device": "tpu"}, ValueError, 'no device "tpu"; the devices are cpu, sim'),
        ({"device": "opencl:999"}, RuntimeError, "device opencl:999"),
        ({"kernel": "poly", "degree": 900, "gamma": 9}, ValueError, "overflow"),
        ({"kernel": "precomputed"}, ValueError, "square matrix, and X is 120 × 6"),
    ],
)
def test_a_bad_setting_is_named_and_leaves_no_model(settings, error, words):
    fitted = millrace.SVC().fit(*problem())
    with pytest.raises(error, match=words):
        fitted.set_params(**settings).fit(*problem())
    assert not hasattr(fitted, "dual_coef_")


def test_bad_rows_are_named():
    X, y = problem()
    fitted, broken = millrace.SVC(gamma=1).fit(X, y), sparse.csr_matrix(X)
    broken.indices[-1] = 6
    with pytest.raises(ValueError, match="index 119: the indices must rise and lie below 6"):
        millrace.SVC().fit(broken, y)
    for value, words in (np.nan, "X contains NaN"), (1e200, "index 17: .* too large"):
        X[17, 2] = value
        for call in fitted.predict, fitted.decision_function, lambda X: millrace.SVC().fit(X, y):
            with pytest.raises(ValueError, match=words):
                call(X)


def test_a_result_too_large_for_memory_is_a_memory_error():
    fitted = millrace.SVC().fit(*problem())
    with pytest.raises(MemoryError, match="are free"):
        fitted.decision_function(np.broadcast_to(np.zeros(6), (2**42, 6)))

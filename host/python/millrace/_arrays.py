"""From what users give to what the native module borrows.

scikit-learn's validation takes longer than a small fit does, so arrays that plainly need none go round it.
The library finds values that are not finite in a pass that it makes anyway.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

FLOATS = (np.float64, np.float32)

_MOST_COLUMNS = 2**32 - 1


def is_pandas(data: Any, kind: str) -> bool:
    """Whether `data` is of that class of pandas, which need not be installed."""
    return isinstance(data, getattr(sys.modules.get("pandas"), kind, ()))


def _plain(X: Any, dtype: Any) -> tuple[Any, list[str] | None]:
    """The values and the names of a data frame of one of these types with a word for each column; else `X`."""
    if is_pandas(X, "DataFrame") and len(types := set(X.dtypes.tolist())) == 1 and types.pop() in dtype:
        names = X.columns.tolist()
        if all(type(name) is str for name in names) and len(set(names)) == len(names):
            return X.to_numpy(), names
    return X, None


def features(estimator: Any, X: Any, reset: bool, dtype: Any = FLOATS, gaps: bool = False) -> Any:
    """`X` as an array or as compressed rows. Its width and names are noted or, without `reset`, compared."""
    values, names = _plain(X, dtype)
    if type(values) is np.ndarray and values.ndim == 2 and values.size > 0 and values.dtype in dtype:
        if reset:
            estimator.n_features_in_ = values.shape[1]
            if names:
                estimator.feature_names_in_ = np.array(names, object)
        is_alike = list(getattr(estimator, "feature_names_in_", [])) == (names or [])
        if is_alike and values.shape[1] == getattr(estimator, "n_features_in_", values.shape[1]):
            return values
    return validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=list(dtype), ensure_all_finite=not gaps)


def _in_one_run(values: NDArray[Any]) -> NDArray[Any]:
    return values if values.flags.c_contiguous and values.flags.aligned else values.copy()


def borrowed(X: Any) -> Any:
    """What the native module takes for an array or for compressed rows of floats. Their values are not copied."""
    if isinstance(X, np.ndarray):
        return X if X.flags.aligned else X.copy()
    if X.shape[1] > _MOST_COLUMNS:
        raise ValueError(f"X has {X.shape[1]} features, and the limit is {_MOST_COLUMNS}")
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    indices = X.indices.view(np.uint32) if X.indices.dtype == np.int32 else X.indices.astype(np.uint32)
    return X.indptr.astype(np.uintp), _in_one_run(indices), _in_one_run(X.data), X.shape[1]


def floats(values: Any) -> NDArray[np.float64]:
    """`values` as the native module takes a list of numbers."""
    return _in_one_run(np.asarray(values, np.float64))


@contextmanager
def naming_gaps(estimator: Any, X: Any) -> Iterator[None]:
    """Gives scikit-learn's usual error if the library has refused `X` for a NaN or an infinity."""
    try:
        yield
    except ValueError:
        assert_all_finite(X, estimator_name=type(estimator).__name__, input_name="X")
        raise


def targets(estimator: Any, y: Any, rows: int) -> NDArray[Any]:
    """One finite target for each of `rows` rows."""
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None")
    if is_pandas(y, "Series") and isinstance(y.dtype, np.dtype):
        y = y.to_numpy()
    is_plain = type(y) is np.ndarray and y.ndim == 1
    if not (is_plain and (y.dtype.kind in "biuU" or y.dtype.kind == "f" and np.isfinite(y).all())):
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
    if len(y) != rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {[rows, len(y)]}")
    return y


def classes(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The classes of `y`, rising, and each row's place among them."""
    if not (y.dtype.kind in "biuU" or y.dtype.kind == "f" and (y == y.round()).all()):
        check_classification_targets(y)
    return np.unique(y, return_inverse=True)


def row_weights(sample_weight: Any, rows: int) -> NDArray[np.float64] | None:
    """A weight for each row, with 0 for a negative one."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, and X has {rows} rows")
    if not (weights > 0).any():
        raise ValueError("Invalid input - all samples have zero or negative weights.")
    return np.maximum(weights, 0)


def matrix(parts: Any, width: int) -> Any:
    """Rows from the native module."""
    if isinstance(parts, np.ndarray):
        return parts
    return sparse.csr_matrix(parts, shape=(len(parts[2]) - 1, width))


def frozen(values: Any) -> Any:
    """Makes an array or compressed rows read-only: they are copies, and changing them would change no prediction."""
    (values.data if sparse.issparse(values) else values).flags.writeable = False
    return values

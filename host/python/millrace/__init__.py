"""Kernel SVMs, mutual information, feature selection and graph classification, as scikit-learn estimators.

Wherever they are offered, `device` names where to compute ("cpu", "sim", "opencl", …; see `devices`), and
`n_jobs` is the number of threads, by default one for each core.
"""

from ._classifiers import SVC, NuSVC
from ._graph import MBOClassifier, MBOClustering
from ._information import mutual_information
from ._loading import load_model
from ._native import __version__
from ._novelty import OneClassSVM
from ._regressors import SVR, NuSVR
from ._running import Device, devices
from ._selection import LAID, MRMR

__all__ = [
    "LAID",
    "MRMR",
    "SVC",
    "SVR",
    "Device",
    "MBOClassifier",
    "MBOClustering",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "__version__",
    "devices",
    "load_model",
    "mutual_information",
]

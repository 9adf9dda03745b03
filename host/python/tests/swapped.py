"""A pytest plugin that puts our SVMs in the place of scikit-learn's, and writes each test's outcome to OUTCOMES."""

import json
import os
from pathlib import Path

import millrace
import pytest
import sklearn.svm

for name in ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"):
    setattr(sklearn.svm, name, getattr(millrace, name))

_outcomes, _fits = {}, []
_fit = millrace._svm.begin_fit
millrace._svm.begin_fit = lambda estimator: _fits.append(estimator) or _fit(estimator)


@pytest.hookimpl
def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        _outcomes[report.nodeid.split("::")[1]] = {"outcome": report.outcome, "fits_ours": bool(_fits)}
        _fits.clear()


@pytest.hookimpl
def pytest_sessionfinish():
    Path(os.environ["OUTCOMES"]).write_text(json.dumps(_outcomes))

"""Signals, threads, forks, and a machine without OpenCL."""

import multiprocessing
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import millrace
import numpy as np
import pytest
from numpy.testing import assert_array_equal

RANDOM = np.random.default_rng(1)
X, Y = RANDOM.normal(size=(60_000, 40)), RANDOM.integers(2, size=60_000)


def small_fit(cost=1.0, device=None):
    return millrace.SVC(C=cost, n_jobs=2, device=device).fit(X[:600], Y[:600]).decision_function(X[:600])


def many(rows):
    return np.broadcast_to(X[0], (rows, 40))


# Each would take from many seconds to hours.
LONG_JOBS = {
    "fit": lambda: millrace.SVC(C=1e4, cache_size=50).fit(X, Y),
    "linear fit": lambda: millrace.SVC(C=1e6, kernel="linear", tol=1e-9).fit(X, Y),
    "predict": lambda: millrace.SVC().fit(X[:1000], Y[:1000]).predict(many(10**9)),
    "p-values": lambda: millrace.mutual_information(X, permutations=10**6),
    "mrmr": lambda: millrace.MRMR(40_000).fit(X.reshape(60, -1) > 0, Y[:60]),
}


@pytest.mark.parametrize("job", LONG_JOBS)
def test_ctrl_c_ends_a_long_job_and_later_ones_still_work(job):
    expected, handler = small_fit(), signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer can fire only while the job leaves it the GIL.
    timer, start = threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]), time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            LONG_JOBS[job]()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)
    assert time.monotonic() - start < 10
    assert_array_equal(small_fit(), expected)


def test_threads_may_fit_and_share_a_model():
    costs, shared = [0.1, 1, 10, 100] * 2, millrace.SVC().fit(X[:600], Y[:600])
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(small_fit, costs)), [small_fit(cost) for cost in costs])
        assert_array_equal(np.concatenate(list(pool.map(shared.predict, np.split(X, 8)))), shared.predict(X))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own():
    expected = small_fit()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert_array_equal(pool.map_async(small_fit, [1.0, 1.0]).get(60), [expected, expected])


def test_opencl_agrees_with_the_cpu_and_is_refused_after_a_fork(script):
    printed = script("""
        import multiprocessing, millrace, numpy as np
        X = np.random.default_rng(1).normal(size=(50, 3))
        def fit(device):
            return millrace.SVR(device=device, tol=1e-6).fit(X, X[:, 0]).predict(X)
        print(np.abs(fit("opencl") - fit("cpu")).max() < 1e-4)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                pool.apply(fit, ["opencl"])
            except RuntimeError as error:
                print(error)
    """)
    assert printed.startswith("True\nOpenCL was in use before this process was forked")


def test_without_the_loader_the_cpu_works_and_the_simulator_names_it(script, tmp_path):
    (tmp_path / "libOpenCL.so.1").touch()
    text = """
        import sys
        sys.modules["pandas"] = None
        import millrace
        print(millrace.SVC().fit([[0], [1]], [3, 4]).predict([[1]]), millrace.mutual_information([1, 2], [3, 4]))
        print([device.name for device in millrace.devices() if device.usable])
        try:
            millrace.SVC(device="sim").fit([[0], [1]], [3, 4])
        except RuntimeError as error:
            print(error)
    """
    printed = script(text, LD_LIBRARY_PATH=str(tmp_path))
    assert printed.startswith("[4] 1.0\n['cpu']\ndevice sim: ") and "ocl-icd-libopencl1" in printed

"""Model files between Python, the command and LIBSVM."""

import pickle
import subprocess

import millrace
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file, load_iris, load_svmlight_file, make_blobs

pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated in scikit-learn:FutureWarning")


@pytest.fixture
def flowers(tmp_path):
    """A table whose classes are words that do not first appear in alphabetical order."""
    iris = load_iris(as_frame=True)
    table = iris.data.assign(species=iris.target_names[iris.target]).iloc[::-1]
    table.to_csv(tmp_path / "flowers.csv", index=False)
    return table.drop(columns="species"), table["species"]


def test_a_model_of_the_command_keeps_its_words_columns_and_scaling(command, flowers, tmp_path):
    X, _ = flowers
    command("svm", "train", "--label", "species", "--scale", "-b", 1, "flowers.csv", "model")
    command("svm", "predict", "flowers.csv", "model", "votes.csv")
    command("svm", "predict", "-b", 1, "flowers.csv", "model", "shares.csv")
    loaded = pickle.loads(pickle.dumps(millrace.load_model(tmp_path / "model")))
    assert isinstance(loaded, millrace.SVC) and loaded.classes_.tolist() == ["setosa", "versicolor", "virginica"]
    assert_array_equal(loaded.predict(X), pd.read_csv(tmp_path / "votes.csv").iloc[:, 0])
    assert_allclose(loaded.predict_proba(X), pd.read_csv(tmp_path / "shares.csv").iloc[:, :0:-1], atol=1e-5)
    with pytest.raises(ValueError, match="feature names"):
        loaded.predict(X.iloc[:, ::-1])


def test_the_command_reads_words_and_columns_from_python(command, flowers, tmp_path):
    X, y = flowers
    fitted = millrace.SVC().fit(X, y)
    fitted.save_model(tmp_path / "model")
    X.assign(species=y).iloc[:, ::-1].to_csv(tmp_path / "turned.csv", index=False)
    printed = command("svm", "predict", "turned.csv", "model", "votes.csv")
    assert_array_equal(pd.read_csv(tmp_path / "votes.csv").iloc[:, 0], fitted.predict(X))
    assert f"({(fitted.predict(X) == y).sum()}/150)" in printed


@pytest.mark.parametrize("name", ["SVC", "NuSVC", "OneClassSVM", "SVR", "NuSVR"])
def test_libsvm_and_python_read_each_others_models(name, samples, tmp_path):
    data, kind = samples / "heart_scale", getattr(millrace, name)
    X, y = load_svmlight_file(data)
    fitted = kind(gamma="auto").fit(X, y)
    fitted.save_model(tmp_path / "ours")
    subprocess.run(["svm-train", "-q", "-s", str(kind._kind), data, tmp_path / "theirs"], check=True)
    loaded = millrace.load_model(tmp_path / "theirs")
    assert type(loaded) is kind
    for file, estimator in ("ours", fitted), ("theirs", loaded):
        subprocess.run(["svm-predict", "-q", data, tmp_path / file, tmp_path / "out"], check=True)
        assert_allclose(estimator.predict(X), np.loadtxt(tmp_path / "out"), atol=1e-6)


@pytest.mark.parametrize("labels", [[5, 9], [9, 5], [30, 10, 40, 20]])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_classes_in_any_order_come_in_scikit_learns_arrangement(command, tmp_path, labels, kernel):
    X, y = make_blobs([25] * len(labels), 30, cluster_std=12, shuffle=False, random_state=2)
    X, y = X.round(2) / 20, np.array(labels)[y]
    dump_svmlight_file(X, y, str(tmp_path / "rows"), zero_based=False)
    command("svm", "train", "-t", 2 * (kernel == "rbf"), "-e", 1e-9, "-b", 1, "rows", "model")
    loaded = millrace.load_model(tmp_path / "model")
    fitted = millrace.SVC(kernel=kernel, gamma="auto", tol=1e-9).fit(X, y)
    for name in (
        "classes_",
        "n_support_",
        "support_vectors_",
        "dual_coef_",
        "intercept_",
        *["coef_"] * (kernel != "rbf"),
    ):
        assert_allclose(getattr(loaded, name), getattr(fitted, name), atol=1e-6, err_msg=name)
    assert_allclose(loaded.decision_function(X), fitted.decision_function(X), atol=1e-6)
    if len(labels) == 2:
        first = 1 / (1 + np.exp(loaded.probB_ - loaded.probA_ * loaded.decision_function(X)))
        assert_allclose(loaded.predict_proba(X)[:, 0], first, atol=0.01)
    with pytest.raises(ValueError, match="X has 29 features, but the model has at least 30"):
        loaded.predict(X[:, 1:])


def test_a_precomputed_kernel_survives_its_file(tmp_path):
    X, y = load_iris(return_X_y=True)
    fitted = millrace.SVC(kernel="precomputed").fit(X @ X.T, y)
    fitted.save_model(tmp_path / "model")
    loaded = millrace.load_model(tmp_path / "model")
    assert_array_equal(loaded.support_, fitted.support_)
    assert_array_equal(loaded.decision_function(X @ X.T), fitted.decision_function(X @ X.T))


def test_faults_of_files_are_the_usual_exceptions(tmp_path):
    fitted, path = millrace.SVR().fit(*load_iris(return_X_y=True)), tmp_path / "model"
    with pytest.raises(FileNotFoundError) as caught:
        millrace.load_model(path)
    assert caught.value.filename == str(path)
    with pytest.raises(OSError, match="absent"):
        fitted.save_model(tmp_path / "absent" / "model")
    fitted.save_model(path)
    text = path.read_text()
    for broken, words in (text[: len(text) // 2], r"model, line \d+"), (text.replace(" 1:", " 0:"), "feature 0"):
        path.write_text(broken)
        with pytest.raises(ValueError, match=words):
            millrace.load_model(path)


def test_a_file_keeps_an_arrays_width_and_names_that_are_numbers(tmp_path):
    X, y = load_iris(return_X_y=True)
    X = np.c_[X, np.zeros(150)]
    millrace.SVC(kernel="linear", cache_size=np.int32(4000)).fit(X, y).save_model(tmp_path / "model")
    loaded = millrace.load_model(tmp_path / "model")
    assert loaded.coef_.shape == (3, 5)
    with pytest.raises(ValueError, match="6 features"):
        loaded.predict(np.c_[y, X])

    years = pd.DataFrame(X, columns=[str(year) for year in range(2001, 2006)])
    millrace.SVC().fit(years, y).save_model(tmp_path / "model")
    with pytest.raises(ValueError, match="feature names"):
        millrace.load_model(tmp_path / "model").predict(years.iloc[:, ::-1])


@pytest.mark.parametrize("classes", [[False, True], [-3, 2**40], ["1", "2"]])
def test_classes_come_back_from_a_file_in_their_type(classes, tmp_path):
    X, y = load_iris(return_X_y=True)
    fitted = millrace.SVC().fit(X, np.array(classes)[y % 2])
    fitted.save_model(tmp_path / "model")
    assert_array_equal(millrace.load_model(tmp_path / "model").predict(X), fitted.predict(X), strict=True)

"""The `svm` job: its problems and their parameters."""

from .. import datasets as sets
from ..job import Case
from .kernel import Kernel
from .linear import Blobs, Linear
from .process import Reading, SmallRun, Threads

PROBLEMS = {
    problem.recipe.__name__: problem
    for problem in [
        Kernel(sets.letter, "many classes", 16, 4, libsvm=True),
        Kernel(sets.indian_pines, "dense real columns", 100, 0.1),
        Kernel(sets.spamassassin, "sparse text", 10, 1),
        Kernel(sets.casp, "regression", 10, 4, machine="SVR"),
        Kernel(sets.mnist, "images", 10, 0.02),
        Kernel(sets.gisette_like, "wide dense rows", 10, 0.0002),
        Kernel(sets.fashion, "images", 10, 0.02),
        Kernel(sets.satellite, "images", 10, 1, libsvm=True),
        Kernel(sets.hiva, "wide binary rows", 10, 0.005),
        Kernel(sets.spam_words, "wide binary rows", 10, 0.002),
        Kernel(sets.adult, "one-hot and real columns", 10, 0.1),
        Kernel(sets.fars, "one-hot and real columns", 1, 0.1),
        Kernel(sets.vowel, "small, many classes", 10, 2, libsvm=True),
        Kernel(sets.soybean, "small, many classes", 10, 0.03, libsvm=True),
        Kernel(sets.shuttle, "large C", 1000, 4, libsvm=True),
        Kernel(sets.sylva, "large C", 1000, 0.005, libsvm=True),
        Kernel(sets.fashion_pca, "dense real columns", 10, 0.02),
        Kernel(sets.musk, "dense real columns", 10, 0.006, libsvm=True),
        Kernel(sets.diamonds, "regression", 10, 0.25, machine="SVR", libsvm=True),
        Kernel(sets.ames, "regression", 3, 0.01, machine="SVR", libsvm=True),
    ]
}

CASES: dict[str, Case] = {
    **PROBLEMS,
    "nu_svc": Kernel(sets.sylva, "nu-SVC", None, 0.02, machine="NuSVC", nu=0.05, libsvm=True),
    "one_class": Kernel(sets.adult, "one-class", None, 0.1, machine="OneClassSVM", nu=0.1, libsvm=True),
    "probability": Kernel(sets.indian_pines, "probabilities", 100, 0.1, probability=True, libsvm=True),
    "polynomial": Kernel(sets.fashion_pca, "polynomial kernel", 10, 0.02, degree=3),
    "linear_blobs": Blobs(10_000_000, 1),
    "linear_adult": Linear(sets.adult, 1),
    "linear_spamassassin": Linear(sets.spamassassin, 1),
    **{f"read_{name}": Reading(PROBLEMS[name]) for name in ("mnist", "gisette_like", "spamassassin")},
    "heart_scale": SmallRun(),
    **{f"threads_{name}": Threads(PROBLEMS[name]) for name in ("mnist", "gisette_like", "casp", "adult")},
}

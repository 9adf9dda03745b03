"""Turns the checks of a model into a row's facts and faults."""

from ..job import Row
from . import optimality

LEAST_AGREEMENT = 0.99
"""Two solvers stop at different points within the tolerance, so a few close calls may differ."""


def note_violation(row: Row, violation: float) -> None:
    """Records how far the model is from the stopping rule."""
    row.facts["Violation"] = violation
    if violation > optimality.LIMIT:
        row.faults.append(f"the model violates the stopping rule by {violation:.2g}")


def note_agreement(row: Row, share: float, least: float = LEAST_AGREEMENT) -> None:
    """Records the share of predictions that are the peer's."""
    row.facts["Agreement"] = f"{share:.2%}"
    if share < least:
        row.faults.append(f"only {share:.2%} of the predictions are the peer's")

"""Whether one method beats the others over the folds, by the tests of Demšar (2006)."""

import numpy as np
from scipy import stats

LEVEL = 0.01


def nemenyi(scores: np.ndarray) -> np.ndarray:
    """Return the p-value of each pair of methods, given their scores by fold and method."""
    folds, methods = scores.shape
    ranks = stats.rankdata(scores, axis=1).mean(axis=0)
    gaps = np.abs(ranks[:, None] - ranks) / np.sqrt(methods * (methods + 1) / (12 * folds))
    return stats.studentized_range.sf(gaps, methods, np.inf)


def friedman(scores: np.ndarray) -> float:
    """Return the p-value of all methods being alike, or 1 if there is nothing to test."""
    if scores.shape[1] < 3 or not np.ptp(scores, axis=1).any():
        return 1.0
    return float(stats.friedmanchisquare(*scores.T).pvalue)


def winner(scores: np.ndarray) -> int | None:
    """Return the method that is significantly higher than every other, if there is one."""
    if friedman(scores) >= LEVEL:
        return None
    best = int(stats.rankdata(scores, axis=1).mean(axis=0).argmax())
    return best if np.delete(nemenyi(scores)[best], best).max() < LEVEL else None

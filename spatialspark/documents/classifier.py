"""Learning labels from a few examples and many unlabelled texts, by ridge regression."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

FOLDS, ROUNDS = 5, 2
PENALTY, GUESS_PENALTY = 3.0, 0.1  # on an example, and on the mean of a label's surest texts


@dataclass(frozen=True)
class Classifier:
    weights: np.ndarray  # (features, labels)
    slope: float
    intercept: float
    accuracy: float | None  # by cross-validation on the examples

    @classmethod
    def fit(cls, examples: sparse.csr_array, truth: np.ndarray, pool: sparse.csr_array) -> Self:
        """`truth` marks each example's labels.

        Learning from the `pool` helps with broad topics and harms fine intents. It is used unless
        the examples show that it does harm.
        """
        problem = _Problem(examples, truth, pool)
        folds = np.argsort(np.argsort(truth.argmax(axis=1), kind="stable")) % FOLDS
        held_out = np.zeros((2, *truth.shape))
        for fold in np.unique(folds) if truth.sum(axis=0).min() > 1 else ():
            for way, weights in enumerate(problem.solve(folds != fold)):
                held_out[way, folds == fold] = examples[folds == fold] @ weights
        right = truth[np.arange(len(truth)), held_out.argmax(axis=2)]
        lost, won = (right[0] > right[1]).sum(), (right[0] < right[1]).sum()
        way = int(lost - won <= np.sqrt(lost + won))  # One standard error is not proof of harm.
        weights = problem.solve(np.ones(len(truth), bool), rounds=ROUNDS * way)[way]
        if not held_out.any():
            return cls(weights, 20, 0, None)
        spread = held_out[way].std()
        curve = LogisticRegression().fit(held_out[way].reshape(-1, 1) / spread, truth.ravel())
        slope = max(curve.coef_.item(), 0.1) / spread
        return cls(weights, slope, curve.intercept_.item(), float(right[way].mean()))

    def scores(self, rows: sparse.csr_array) -> np.ndarray:
        """Return the chance that each row has each label."""
        return expit(self.slope * (rows @ self.weights).astype(float) + self.intercept)


class _Problem:
    """It is solved over the examples, which are far fewer than the features."""

    def __init__(
        self, examples: sparse.csr_array, truth: np.ndarray, pool: sparse.csr_array
    ) -> None:
        self.examples, self.truth, self.pool = examples, truth, pool
        self.products = (examples @ examples.T).toarray()

    def solve(self, chosen: np.ndarray, rounds: int = ROUNDS) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights from the chosen examples alone, and after learning from the pool."""
        examples, truth = self.examples[chosen], self.truth[chosen]
        products, labels = self.products[chosen][:, chosen], truth.shape[1]
        alone = weights = examples.T @ _ridge(products, truth, np.full(len(truth), PENALTY))
        for _ in range(rounds):
            means = self._surest_means(weights)
            across, (found,) = examples @ means.T, np.nonzero(means.any(axis=1))
            means, across = means[found], across[:, found]
            amounts = _ridge(
                np.block([[products, across], [across.T, means @ means.T]]),
                np.vstack([truth, np.eye(labels)[found]]),
                np.repeat([1, GUESS_PENALTY], [len(truth), len(found)]),
            )
            weights = examples.T @ amounts[: len(truth)] + means.T @ amounts[len(truth) :]
        return alone, weights

    def _surest_means(self, weights: np.ndarray) -> np.ndarray:
        scores = self.pool @ weights
        best, margins = scores.argmax(axis=1), np.diff(np.sort(scores, axis=1)[:, -2:]).ravel()
        margins *= margins >= np.median(margins)
        margins /= np.bincount(best, margins)[best] + 1e-12
        members = sparse.csr_array((margins, (best, np.arange(len(best)))), scores.shape[::-1])
        return (members @ self.pool).toarray()


def _ridge(products: np.ndarray, targets: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Return each row's share in the weights. Centring leaves out what all the rows have."""
    centred = products - products.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    amounts = np.linalg.solve(centred + np.diag(penalties), targets - targets.mean(axis=0))
    return (amounts - amounts.mean(axis=0)).astype(np.float32)

"""The paper's metrics."""

import numpy as np
import pandas as pd

from spatialspark.templates import boxes
from spatialspark.templates.examples import on_the_left, true_boxes
from spatialspark.templates.heads import GRID
from spatialspark.templates.model import SpatialTemplates

NAMES = {
    "r2": "R²",
    "acc_y": "acc_y",
    "f1_y": "F1_y",
    "r_x": "r_x",
    "r_y": "r_y",
    "iou": "IoU",
    "px_acc": "px-acc",
}


def evaluate(model: SpatialTemplates, rows: pd.DataFrame) -> dict[str, float]:
    """Score a model on every row. A word that it does not know adds nothing to its input.

    As in the paper, a mirrored model is told each object's side and scored on the mirrored rows.
    """
    subject, truth = true_boxes(rows)
    sides = np.where(on_the_left(subject, truth), "left", "right") if model.mirrored else None
    questions = model.ask(rows, sides)
    truth = boxes.flip(truth, questions.left)
    mean = model.apply(questions, lambda templates, _: templates.mean())
    scores = of_centres(mean, truth, subject)
    if model.kind != "pix":
        best = model.apply(questions, lambda templates, _: templates.best())
        scores |= {"r2": r2(mean, truth), "iou": hits(best, truth)}
    if model.kind != "reg":
        heat = model.apply(questions, lambda templates, _: templates.heatmap(GRID))
        scores["px_acc"] = pixel_accuracy(heat, boxes.masks(truth, GRID))
    return scores


def of_centres(predicted: np.ndarray, truth: np.ndarray, subject: np.ndarray) -> dict[str, float]:
    """Return the metrics that need no size."""
    accuracy, f1 = macro_scores(predicted[:, 1] > subject[:, 1], truth[:, 1] > subject[:, 1])
    r_x, r_y = (pearson(predicted[:, axis], truth[:, axis]) for axis in (0, 1))
    return {"acc_y": accuracy, "f1_y": f1, "r_x": r_x, "r_y": r_y}


def hits(predicted: np.ndarray, truth: np.ndarray) -> float:
    """Return the share of boxes with an IoU of a half or more."""
    return float(np.mean(boxes.iou(predicted, truth) >= 0.5))


def r2(predicted: np.ndarray, truth: np.ndarray) -> float:
    """Return the mean over outputs of 1 - squared error / variance. A constant output scores 0."""
    truth = truth.astype(float)
    error, variance = np.square(predicted - truth).mean(axis=0), truth.var(axis=0)
    return float(1 - np.divide(error, variance, np.ones_like(error), where=variance > 1e-14).mean())


def pearson(first: np.ndarray, second: np.ndarray) -> float:
    """Return the correlation, or 0 if either is constant."""
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0


def macro_scores(predicted: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Return recall and F1 of a yes-or-no answer, each averaged over the classes that occur."""
    confusion = np.bincount(2 * truth + predicted, minlength=4).reshape(2, 2)
    right, true, said = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    recall = right[true > 0] / true[true > 0]
    f1 = 2 * right[true + said > 0] / (true + said)[true + said > 0]
    return float(recall.mean()), float(f1.mean())


def pixel_accuracy(heat: np.ndarray, masks: np.ndarray) -> float:
    """Return the mean recall of covered and empty cells, at the best threshold for all rows."""
    covered, empty = np.sort(heat[masks]), np.sort(heat[~masks])
    if not len(empty):
        return 1.0
    # Only a covered cell's value can be the best threshold. Of equal ones, the first counts right.
    recall = 1 - np.arange(len(covered)) / len(covered)
    return float(np.max(recall + np.searchsorted(empty, covered) / len(empty)) / 2)

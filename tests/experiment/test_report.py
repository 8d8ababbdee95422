import numpy as np
import pandas as pd
import pytest

from spatialspark.experiment import report, significance
from spatialspark.experiment.plan import Block, Variant
from spatialspark.experiment.word_weights import word_weights
from spatialspark.relations.schema import OBJECT_BOX, ROLES, SUBJECT_BOX

CLEAR = np.array([[3, 1, 2], [3, 2, 1]] * 5, float)  # mean ranks 3, 1.5 and 1.5
ORDERED = np.array([[3, 2, 1]] * 10, float)


def test_nemenyi_meets_the_published_critical_value():
    # For three methods, Demšar's Table 5 has q = 2.343 at 0.05, and the gap is q * sqrt(2 / folds).
    folds = 1000
    gap = 2.343 * np.sqrt(2 / folds)
    wins = round(folds * (1 + gap) / 2)
    scores = np.array([[3, 2, 1]] * wins + [[2, 3, 1]] * (folds - wins))
    assert significance.nemenyi(scores)[0, 1] == pytest.approx(0.05, abs=0.003)


def test_friedman_on_a_case_worked_on_paper():
    # Its statistic is 10 * (9 + 4 + 1 - 12) = 20, on two degrees of freedom.
    assert significance.friedman(ORDERED) == pytest.approx(np.exp(-10))


@pytest.mark.parametrize(
    ("scores", "best"),
    [
        (CLEAR, 0),
        (CLEAR[:, ::-1], 2),
        (ORDERED, None),
        (np.ones((10, 3)), None),
        (CLEAR[:, :1], None),
    ],
)
def test_a_winner_beats_every_other(scores, best):
    assert significance.winner(scores) == best


def test_the_report_stars_the_winner_and_keeps_words_as_text():
    variants = [Variant("reg", embedding) for embedding in ("glove", "random", "onehot", "ctrl")]
    columns = [*CLEAR.T, np.full(10, 9.0)]
    scores = {v: pd.DataFrame({"r2": c}) for v, c in zip(variants, columns, strict=True)}
    weights = pd.DataFrame(
        {"language": "implicit", "role": "object", "word": ["<b>|[a](b)"], "centre_y": 0.5}
    )
    text = report.write_report({Block("implicit"): scores}, "", {"implicit": 7}, {}, weights, [])
    assert text.count(r"\*") == 1
    assert r"| REG EMB  | 3.000\* |" in text
    assert r"\<b\>\|\[a\](b) +0.5" in text


def test_word_weights_recover_planted_offsets():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.uniform(0.2, 0.3, (2000, 8)), columns=SUBJECT_BOX + OBJECT_BOX)
    rows[ROLES] = [("man", "has", random.choice(["hat", "shoes"])) for _ in range(2000)]
    rows["object_y"] = rows["subject_y"] + rows["object"].map({"hat": -0.2, "shoes": 0.2})
    weights = word_weights(rows, mirror=False).set_index("word")["centre_y"]
    assert weights.to_dict() == pytest.approx(
        {"man": 0, "has": 0, "hat": -0.2, "shoes": 0.2}, abs=0.005
    )

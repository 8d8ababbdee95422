from dataclasses import replace

import numpy as np
import pytest

from spatialspark.errors import UserError
from spatialspark.templates import boxes
from spatialspark.templates.layout import Link, lay_out, parse


def centred(mix, *sentences):
    return {name: boxes.from_corner(np.array(box)) for name, box in lay_out(mix, sentences).items()}


def test_each_thing_gets_one_box_that_suits_all_its_relations(mix):
    scene = centred(mix, "man riding horse", "Man wearing hat", "woman feeding horse")
    assert list(scene) == ["man", "horse", "hat", "woman"]
    assert scene["hat"][1] < scene["man"][1] < scene["horse"][1]
    assert scene["woman"][1] == pytest.approx(scene["horse"][1], abs=0.06)
    assert abs(scene["woman"][0] - scene["horse"][0]) > scene["horse"][2] / 2


def test_two_things_of_one_name_are_apart_and_keep_their_own_relations(mix):
    scene = centred(
        mix, "man wearing hat", "man#2 wearing hat #2", "man walking dog", "man walking dog#2"
    )
    assert boxes.iou(scene["man"], scene["man#2"]) < 0.1
    assert boxes.iou(scene["dog"], scene["dog#2"]) < 0.1
    for tag in ("", "#2"):
        assert scene[f"hat{tag}"][0] == pytest.approx(scene[f"man{tag}"][0], abs=0.03)


def test_phrases_are_cut_where_the_models_words_are(mix):
    relations = [word.replace("riding", "sitting on") for word in mix.vocabulary["relation"]]
    model = replace(mix, vocabulary={**mix.vocabulary, "relation": relations})
    for sentence in ("man sitting on horse", "man , sitting on, horse"):
        assert parse(model, sentence) == Link("man", "sitting on", "horse")


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("man riding", "with commas"),
        ("big cat near red mat", "with commas"),
        ("man " * 1000, "with commas"),
        ("man beside man", "Call one man#2"),
        ("man riding hors", "Did you mean 'horse'"),
    ],
    ids=lambda value: value[:20],
)
def test_sentences_that_cannot_be_read(mix, sentence, message):
    with pytest.raises(UserError, match=message):
        lay_out(mix, [sentence])

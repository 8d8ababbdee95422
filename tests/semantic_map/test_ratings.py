import pytest

from spatialspark import UserError
from spatialspark.semantic_map.ratings import Rating, agreement, read_ratings, read_sets
from tests.semantic_map.test_model import ANIMALS, make_map


@pytest.mark.parametrize(
    "text",
    [
        "horse\tpony\t9.5\nhorse\tmoon\t1\n",
        "horse, pony, 9.5\nhorse, moon, 1",
        "horse pony  9.5\n  horse moon 1",
        "\ufeffMy ratings\r\n\r\nWord 1,Word 2,Mean\r\nhorse,pony,9.5\r\n,,\r\nhorse, moon ,1\r\n",
        'a;b;score\n"horse";"pony";"9,5"\nhorse;moon;1,0;\n',
        "# a comment\nhorse\tpony\tN\t9.5\t4.1\nhorse\tmoon\tN\t1\t4.9\n",
        ",word1,word2,similarity\n0,horse,pony,9.5\n1,horse,moon,1\n",
    ],
)
def test_ratings_as_people_save_them(tmp_path, text):
    (tmp_path / "r").write_bytes(text.encode())
    assert read_ratings(tmp_path / "r") == [("horse", "pony", 9.5), ("horse", "moon", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b 1\nc d high", "Line 2"),
        ("a b 1\nc d nan", "Line 2"),
        ("a,b,n/a\nc,d,1", "Line 1"),
        ("words only", "no ratings"),
    ],
)
def test_a_bad_row_is_named(tmp_path, text, message):
    (tmp_path / "r").write_text(text)
    with pytest.raises(UserError, match=message):
        read_ratings(tmp_path / "r")


def test_the_default_set_is_whole():
    sizes = {name: len(pairs) for name, pairs in read_sets([]).items()}
    assert sizes == {"wordsim353": 353}


def test_unknown_words_are_skipped_or_count_against_the_map():
    scores = {"pony": 3, "café": 2, "moon": 1, "zebra": 4}
    words, pairs = make_map(ANIMALS), [Rating("Horse", *pair) for pair in scores.items()]
    assert agreement(words, pairs) == (pytest.approx(1), 0.75)
    assert agreement(words, pairs, skip_unknown=False).spearman < 0.2
    assert agreement(words, pairs[2:]) == (None, 0.5)

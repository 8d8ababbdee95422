import pandas as pd
import pytest

from spatialspark import UserError
from spatialspark.corpus.files import Corpus
from spatialspark.stages.corpus import build_corpus

TEXT = """= Horse =
Horses eat grass and grass.
== Racing ==
Too short.
People race horses on grass.
= Moon =
Nobody grows grass up there.
"""


@pytest.fixture
def build(make_job, tmp_path):
    def build(text, *settings):
        (tmp_path / "in put.txt").write_text(text)
        with make_job("corpus.min_count=1", *settings) as job:
            build_corpus(job, [str(tmp_path / "*.txt")], tmp_path / "out")
        return Corpus.open(tmp_path / "out")

    return build


def snippets(corpus):
    words = corpus.vocabulary["word"].to_numpy(zero_copy_only=False)
    return [" ".join(sorted(words[row > 0])) for row in corpus.bags().toarray()]


def test_a_snippet_is_a_paragraph_with_the_titles_above_it(build):
    corpus = build(TEXT)
    assert snippets(corpus) == [
        "and eat grass horse horses",
        "grass horse horses on people race racing",
        "grass grows moon nobody there up",
    ]
    assert corpus.manifest["dropped"] == {"paragraphs that are too short": 1}
    vocabulary = pd.read_parquet(corpus.folder / "vocabulary.parquet")
    assert vocabulary[:2].to_dict("list") == {"word": ["grass", "horse"], "snippets": [3, 2]}
    first, second, third = pd.read_parquet(corpus.folder / "bags")["article"]
    assert first == second != third


def test_the_vocabulary_is_cut_by_count_and_by_size(build):
    assert len(build(TEXT, "corpus.min_count=2").vocabulary) == 3
    assert snippets(build(TEXT, "corpus.vocabulary_size=1")) == ["grass"] * 3


def test_many_parts_give_the_same_corpus(build, monkeypatch):
    whole = build(TEXT * 9)
    expected = snippets(whole), whole.vocabulary.to_pydict()
    monkeypatch.setattr("spatialspark.corpus.pieces.PIECE_BYTES", 150)
    monkeypatch.setattr("spatialspark.stages.corpus.FAN_IN", 2)
    divided = build(TEXT * 9 + "\n")
    assert len(divided.parts) > 4
    assert (snippets(divided), divided.vocabulary.to_pydict()) == expected


def test_the_users_own_vocabulary(build, tmp_path):
    (tmp_path / "words").write_bytes(b"\xef\xbb\xbfHorses\r\n\r\nrace\r\nzebra\r\n")
    corpus = build(TEXT, f"corpus.vocabulary={tmp_path / 'words'}", "corpus.min_count=9")
    assert snippets(corpus) == ["horses", "horses race"]
    assert corpus.manifest["dropped"]["snippets with no known word"] == 1


@pytest.mark.parametrize(
    ("text", "setting", "message"),
    [
        ("", "seed=0", "no paragraph"),
        (TEXT, "corpus.min_count=4", "min_count=4"),
        ("ม้าเป็นสัตว์เลี้ยงลูกด้วยนมที่มนุษย์ใช้เป็นพาหนะมานาน", "seed=0", "without spaces"),
        ("<mediawiki><page>", "seed=0", r"^Cannot read .*in put.txt: it is cut short[^\n]*$"),
    ],
)
def test_a_useless_corpus_is_refused_and_leaves_nothing(build, tmp_path, text, setting, message):
    with pytest.raises(UserError, match=message):
        build(text, setting)
    assert {file.name for file in tmp_path.iterdir()} <= {"in put.txt", ".out.lock"}

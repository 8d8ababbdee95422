import unicodedata
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spatialspark.text import count_words, tokenise


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The horse's 2nd rider—Ann_B.", "the horse s 2nd rider ann b"),
        (unicodedata.normalize("NFD", "Café Ångström"), "café ångström"),
        ("Москва, ΟΔΟΣ", "москва οδος"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("co\u00adoperate ﬁne\u00a0ＡＢＣ", "cooperate fine abc"),
        ("東京のコーヒーcafe", "東 京 の コーヒー cafe"),
        ("한국어 문장", "한국어 문장"),
    ],
)
def test_words(text, words):
    assert tokenise(text) == words.split()


@settings(max_examples=300)
@given(st.lists(st.text() | st.text("aZ9 .'_<\n\u0301\u0338\u00ad\u00a0ΣΑİ東ー½")))
def test_counting_in_bulk_agrees_with_tokenising_each_text(texts):
    counts, words = count_words(texts)
    for text, row in zip(texts, counts.toarray(), strict=True):
        found = {word: n for word, n in zip(words.to_pylist(), row, strict=True) if n}
        assert found == Counter(tokenise(text))

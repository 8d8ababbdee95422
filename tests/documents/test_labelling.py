import pandas as pd
import pytest

from spatialspark import UserError
from tests.documents.tickets import TOPICS


@pytest.fixture
def examples(table):
    """They use only the first four words of each topic, so the rest must come by the map."""
    return table[:36:2].rename(columns={"about": "Label"})


def test_every_document_gets_a_label_a_score_and_a_reason(documents, examples):
    documents.add({"id": ["odd"], "text": [""]})
    found = documents.label(examples)
    known, odd = found[:-1], found.iloc[-1]
    assert known["label"].tolist() == known["about"].tolist()
    assert 1 > known["score"][::2].min() > known["score"][1::2].max() > 1 / 3
    assert all(
        set(row.reason[:1]) <= set(TOPICS[row.label]) and row.reason for row in known.itertuples()
    )
    assert (odd["label"], odd["score"], found.attrs["accuracy"]) == (None, 0, 1)


def test_the_reported_accuracy_is_not_of_the_training_texts(documents, table):
    distinct = table.drop_duplicates("text")[:60]
    assert documents.label(distinct.assign(label=distinct["day"])).attrs["accuracy"] < 0.45


def test_a_document_may_get_several_labels_or_none(documents, examples):
    documents.add(
        {
            "id": ["both", "neither"],
            "text": ["horse pony saddle moon orbit rocket", "quarterly tax"],
        }
    )
    both = {
        "text": ["horse saddle orbit crew", "pony stable moon rocket"],
        "Label": [["riding", "space"]] * 2,
    }
    found = documents.label(pd.concat([examples, pd.DataFrame(both)]), several=True).set_index("id")
    assert sorted(found["label"]["both"]) == ["riding", "space"]
    assert (found["label"]["neither"], found["label"]["t2"]) == ([], ["fruit"])


def test_the_doubtful_are_worth_labelling_next(documents, examples):
    documents.add({"id": ["between"], "text": ["horse moon"]})
    found = documents.label(examples).sort_values("priority")
    assert "between" in set(found["id"][:3])
    assert found["text"].iloc[-1] in set(examples["text"])


def test_one_label_is_told_from_everything_else(documents, examples):
    found = documents.label(examples[examples["Label"] == "fruit"])
    assert set(found.nlargest(15, "score")["about"]) == {"fruit"}
    assert found["label"][found["about"] != "fruit"].isna().all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"text": ["a"]}, "columns text and label"),
        ({"text": ["a"], "label": [" "]}, "no text with a label"),
    ],
)
def test_useless_examples_are_refused(documents, given, message):
    with pytest.raises(UserError, match=message):
        documents.label(given)


def test_topics_are_named_counted_and_illustrated(documents):
    topics, each = documents.topics(3), documents.topics(3, by_document=True)
    assert topics["documents"].tolist() == [40] * 3
    for topic in topics.itertuples():
        own = each[each["topic"] == topic.topic]
        [about] = set(own["about"])
        assert {*topic.words, *topic.regions[0].split()} <= set(TOPICS[about])
        assert set(topic.typical_ids) <= set(own["id"])
    assert all(set(row.keywords[:3]) == set(row.text.split()[1:]) for row in each.itertuples())

import numpy as np
import pandas as pd
import pytest

from spatialspark import Documents
from tests.documents.tickets import TOPICS, topic_map


@pytest.fixture(scope="session")
def words():
    return topic_map()


@pytest.fixture(scope="session")
def table():
    """Synthetic texts. Those of a topic use its first four words or its last four, never both."""
    random, names = np.random.default_rng(0), list(TOPICS)
    rows = [
        (
            f"t{n}",
            "the " + " ".join(random.choice(TOPICS[topic][half : half + 4], 3, False)),
            topic,
            n % 5,
        )
        for n in range(120)
        for topic, half in [(names[n % 3], n % 2 * 4)]
    ]
    return pd.DataFrame(rows, columns=["id", "text", "about", "day"])


@pytest.fixture
def documents(words, table):
    return Documents.build(words, table)

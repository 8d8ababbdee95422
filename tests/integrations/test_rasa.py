import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.conftest import ROOT
from tests.semantic_map.maps import ANIMALS, make_map

PYTHON = Path(sys.prefix, "rasa", "bin", "python")
CONFIG = """
recipe: default.v1
language: en
assistant_id: test
pipeline:
  - name: WhitespaceTokenizer
  - {name: spatialspark.integrations.rasa.SemanticMapFeaturizer, semantic_map: map.json}
  - name: LogisticRegressionClassifier
"""
NLU = """
nlu:
  - {intent: ride, examples: "- horse\\n- a horse\\n"}
  - {intent: fly, examples: "- moon\\n- a moon\\n"}
"""


@pytest.mark.skipif(not PYTHON.exists(), reason="`make rasa` installs Rasa")
def test_rasa_trains_on_a_map_and_notices_when_it_changes(tmp_path):
    (tmp_path / "config.yml").write_text(CONFIG)
    (tmp_path / "nlu.yml").write_text(NLU)
    make_map(ANIMALS).save(tmp_path / "first.json")
    make_map(ANIMALS | {"pony": ANIMALS["moon"]}).save(tmp_path / "second.json")
    done = subprocess.run(
        [PYTHON, "-m", "tests.integrations.in_rasa", "first.json", "first.json", "second.json"],
        env={**os.environ, "PYTHONPATH": str(ROOT), "RASA_TELEMETRY_ENABLED": "false"},
        cwd=tmp_path, capture_output=True, text=True, check=False,
    )  # fmt: skip
    assert done.returncode == 0, done.stderr[-3000:]
    found = json.loads(done.stdout.splitlines()[-1])
    assert found["intents"] == ["ride", "ride", "fly"]
    moon, unknown = np.isin(range(17), [10, 11]), np.arange(17) == 16
    np.testing.assert_allclose(found["features"][0], [moon / 2**0.5, unknown], rtol=1e-6)
    np.testing.assert_allclose(found["features"][1], [(moon | unknown) / 3**0.5], rtol=1e-6)

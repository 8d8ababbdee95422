import json

import pytest

from tests.conftest import ROOT

OUTCOMES = {
    "colours": lambda names: len(set(names["cells"])) == 10,
    "documents": lambda names: (
        "zone" in names["hits"]["text"][0] and names["labels"]["label"].nunique() == 3
    ),
    "semantic_map": lambda names: len(names["senses"]) > 1 and "font" in names["ranked"][0],
    "spatial_templates": lambda names: names["scene"]["hat"][1] < names["scene"]["horse"][1],
    "comparing_runs": lambda names: len(names["runs"]) == 2 and "matrix" in names["champion"],
}


@pytest.mark.parametrize("file", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda file: file.stem)
def test_a_notebook_runs(file, cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in json.loads(file.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert OUTCOMES[file.stem](names)

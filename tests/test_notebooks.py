import json

from tests.conftest import ROOT


def test_the_colour_notebook_runs():
    names = {}
    for cell in json.loads((ROOT / "notebooks" / "colours.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert len(set(names["cells"])) == 10

import json

import pytest
from typer.testing import CliRunner

from spatialspark import SemanticMap, UserError
from spatialspark.cli import app
from tests.semantic_map.maps import ANIMALS, make_map


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_map(ANIMALS).save("map")

    def ask(command, *arguments):
        done = CliRunner().invoke(app, [command, "map", *arguments], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout.splitlines()

    return ask


def test_queries(ask, tmp_path):
    assert ask("similar", "Horse") == ["0.866  pony", "0.354  café"]
    assert ask("similar", "horse - pony") == ["0.500  horse"]
    assert ask("similar", "to the moon", "-n", "1") == ["1.000  moon"]
    assert ask("senses", "café") == ["   1 cells  horse, pony", "   1 cells  "]
    assert ask("why", "horse", "pony", "--picture", "both.svg") == [
        "overlap 3, Jaccard 0.750, cosine 0.866",
        "   3 cells  café",
    ]
    assert "<svg" in (tmp_path / "both.svg").read_text()
    assert ask("fingerprint", "moon", r"$\a moon", "--picture", "a.png") == ["[10,11]"] * 2
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_files_of_texts(ask, tmp_path):
    (tmp_path / "texts").write_bytes("\ufeffthe Moon\r\n\r\na pony\r\nzebra".encode())
    (tmp_path / "like").write_text("horse\n\n")
    cells = [json.loads(line) for line in ask("fingerprint", "--texts", "texts")]
    assert cells == [[10, 11], [], [1, 2, 3], []]
    assert ask("fingerprint", "--texts", "texts", "--coverage")[::3] == [
        '{"cells":[10,11],"coverage":0.500}',
        '{"cells":[],"coverage":0.000}',
    ]
    done = CliRunner().invoke(app, ["fingerprint", "map", "--texts", "texts"])
    assert "2 of 4 texts have no word of the map" in done.stderr
    (tmp_path / "unlike").write_text("moon\n")
    for others in ([], ["--unlike", "unlike"]):
        ranked = ask("filter", "texts", "--like", "like", *others)
        assert (ranked[0][7:], len(ranked)) == ("a pony", 3)
    (tmp_path / "texts").write_text("café", "utf-16")
    with pytest.raises(UserError, match="not UTF-8"):
        ask("fingerprint", "--texts", "texts")


def test_conversions(ask, tmp_path):
    ask("convert-map", "--out", "map.json")
    ask("pool-map", "2", "2", "--out", "small")
    assert SemanticMap.load("map.json")["moon"].cells.tolist() == [10, 11]
    assert SemanticMap.load("small")["moon"].cells.tolist() == [2, 3]
    assert ask("atlas") == ["atlas.html"]
    assert (tmp_path / "atlas.html").stat().st_size

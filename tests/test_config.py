import pytest

from spatialspark import UserError
from spatialspark.config import Settings, load_settings
from tests.conftest import ROOT


def test_overrides_beat_the_file_which_beats_defaults(tmp_path):
    file = tmp_path / "a b.yaml"
    file.write_bytes(b"\xef\xbb\xbfmap:\r\n  width: 8\r\n  height: 8\r\n\r\ncorpus:\r\n")
    settings = load_settings(file, ["map.width = 6"], ["map.height=2", "map.epochs=3"])
    assert (settings.map.width, settings.map.height, settings.map.epochs) == (6, 8, 3)


def test_values_are_read_by_their_settings_type():
    settings = load_settings(
        None,
        ["out=007", "corpus.inputs=*.txt #1", "map.torus=no", "spark.conf.spark.ui.port=4041",
         "spark.master=local[2]", "map.ratings=[a, b]"],
    )  # fmt: skip
    assert (settings.out, settings.corpus.inputs) == ("007", ("*.txt #1",))
    assert (settings.map.torus, settings.map.ratings) == (False, ("a", "b"))
    assert (settings.spark.master, settings.spark.conf) == ("local[2]", {"spark.ui.port": "4041"})


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("map.widht=3", "Unknown setting map.widht. Did you mean map.width"),
        ("Seed=3", "Did you mean seed"),
        ("map.width=wide", "map.width: .*integer"),
        ("map.density=nan", "density"),
        ("map.height=7", "even height"),
        ("map.width", "key=value"),
    ],
)
def test_a_bad_setting_is_named(override, message):
    with pytest.raises(UserError, match=message):
        load_settings(None, [override])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("map:\n  width: 2\nmap:\n  height: 2", "repeated on line 3"),
        ("a: [", "YAML"),
        ("hello", "key"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(UserError, match=f"bad.yaml.*{message}"):
        load_settings(tmp_path / "bad.yaml")


@pytest.mark.parametrize("file", sorted(ROOT.glob("conf/*.yaml")), ids=lambda file: file.name)
def test_the_shipped_files_load(file):
    assert load_settings(file) != Settings()


def test_the_manual_explains_every_setting():
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    for section, values in Settings().model_dump().items():
        keys = [f"{section}.{name}" for name in values] if isinstance(values, dict) else [section]
        assert [key for key in keys if f"`{key}`" not in manual] == []

"""The README's examples and those on using a map, run as they are written on synthetic data."""

import bz2
import random
import re
import shlex

import pytest
from typer.testing import CliRunner

from spatialspark.cli import app
from spatialspark.relations.synthetic import write_scenes
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SMALL = "corpus: {min_count: 3}\nmap: {width: 24, height: 24, epochs: 4}\ntemplates: {epochs: 2}"


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def write_dump(file):
    """Write pages that each mix the words of one topic."""
    topics = [
        "apollo moon lunar crew reached orbit rocket launch",
        "apollo god temple oracle greek myth zeus delphi",
        "senate voted law bill party ballot court treaty",
    ]
    draw = random.Random(0).sample
    pages = "".join(
        f"<page><title>Page {n}</title><ns>0</ns><id>{n}</id><revision>"
        f"<text>The {' '.join(draw(topics[n % 3].split(), 5))}.</text></revision></page>"
        for n in range(900)
    )
    file.write_bytes(bz2.compress(f"<mediawiki>{pages}</mediawiki>".encode()))


def test_the_examples_run(session, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dump(tmp_path / "enwiki-latest-pages-articles.xml.bz2")
    write_scenes(tmp_path / "annotations.csv", 300, seed=0)
    rows = (
        "1,the lunar orbit,cards,space\n2,a rocket launch,cards,space\n3,the senate voted,law,law\n"
    )
    for name in ("tickets", "examples"):
        (tmp_path / f"{name}.csv").write_text(f"id,text,team,label\n{rows}")
    (tmp_path / "small.yaml").write_text(SMALL)

    lines = "".join(blocks(PAGES[0], "sh")).splitlines()
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("spatials")
    ]
    assert len(commands) > 5
    for command in commands:
        small = ["--config", "small.yaml"] * ("--out" in command and command[0] != "label")
        done = CliRunner().invoke(app, [*command, *small], catch_exceptions=False)
        assert done.exit_code == 0, done.output
    for page in (PAGES[0], ROOT / "docs" / "fingerprints.md", ROOT / "docs" / "documents.md"):
        for code in blocks(page, "python"):
            exec(code, {})
    assert (tmp_path / "atlas.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / (name or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]

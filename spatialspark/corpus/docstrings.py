"""Real text that every installation has, for the demo: the docstrings of our dependencies."""

import re
from importlib.util import find_spec
from pathlib import Path

LIBRARIES = ("matplotlib", "numpy", "pandas", "pyspark", "scipy", "sklearn", "sqlalchemy")
MIN_WORDS = 12

_DOCSTRING = re.compile(r'"""(.*?)"""', re.DOTALL)
_MARKUP = re.compile(r":[\w:]+:|``?[^`]*``?|https?://\S+")
_PLAIN_WORD = re.compile(r"\(?[A-Za-z-]+\)?[.,;:]?")


def write_docstrings(file: Path) -> Path:
    """Write each distinct paragraph of prose as a line of `file`, and return `file`."""
    folders = [Path(str(spec.origin)).parent for spec in map(find_spec, LIBRARIES) if spec]
    modules = [module for folder in folders for module in sorted(folder.rglob("*.py"))]
    paragraphs = dict.fromkeys(
        " ".join(_MARKUP.sub(" ", paragraph).split())
        for module in modules
        if "tests" not in module.parts[-3:]
        for docstring in _DOCSTRING.findall(module.read_text(encoding="utf-8", errors="replace"))
        for paragraph in docstring.split("\n\n")
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join(filter(_is_prose, paragraphs)), encoding="utf-8")
    return file


def _is_prose(paragraph: str) -> bool:
    """Whether nine words in ten are plain, which leaves out code, tables and lists of arguments."""
    words = paragraph.split()
    plain = sum(bool(_PLAIN_WORD.fullmatch(word)) for word in words)
    return plain >= max(MIN_WORDS, 0.9 * len(words)) and not re.search(">>>|---", paragraph)

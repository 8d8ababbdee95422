"""MediaWiki markup to the prose that a reader sees, in time linear in its length.

Markup that is never closed hides only itself, so that the prose after it survives.
"""

import html
import re
from collections.abc import Collection, Iterator

from spatialspark.corpus.article import Line, heading
from spatialspark.corpus.markup import TAG

MAX_DEPTH = 100  # MediaWiki's own limit on nested expansion


class TooDeepError(Exception):
    """Templates or links are nested past `MAX_DEPTH`."""


# Both stop at another opening of their kind, so an unclosed one costs no second pass.
_COMMENT = re.compile(r"<!--[^<>]*(?:(?:<(?!!--)|(?<!--)>)[^<>]*)*(?<=--)>")
_NOT_PROSE = re.compile(
    r"<(ref|references|math|chem|ce|gallery|imagemap|timeline|score|graph|mapframe|hiero|table"
    r"|syntaxhighlight|source|pre|includeonly|templatedata|inputbox|categorytree|style|script)\b"
    r"[^<>]*(?<!/)>[^<]*(?:<(?!/?\1\b)[^<]*)*</\1\s*>",
    re.IGNORECASE,
)
_PLAIN_LINK = re.compile(r"\[\[(?:[^][|:{}]*\|)?([^][|:{}]*)\]\]")
_BRACKET = re.compile(r"(\{\{|\}\}|\[\[|\]\])")
_MEDIA = re.compile(r"\.(?:jpe?g|png|gif|svg|tiff?|webp|og[agv]|webm|wav|mp3|mid|pdf|djvu)$", re.I)
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z]+)*|simple")
_BROKEN_TEMPLATE = re.compile(r"[^\n]*(?=\n *\|)|[^\n]*\|(?:[^\n|=]*= *)?\S*|\S*")
_BROKEN_MEDIA = re.compile(r"[^\n]*\|(?:[^\n|=]*=\S*|\w*px|thumb|left|right)?|[^\n]*?\.\w+|\S*")
_TABLE_EDGE = re.compile(r"\n[ \t:]*(?:(\{\|)|\|\})")
_TAG = re.compile(f"{TAG}|<!--")
_URL = re.compile(r"//[^\s\]<]+")
_SCHEME = re.compile(r"(?:http|ftp)s?:\0")
_HEADING = re.compile(r"(={1,6})(.*=)")  # empty, where a template was its whole text
_SWITCH = re.compile(r"__[A-Z]+__")

# Templates that show their arguments, and which. All others are boxes, citations and notices.
_FIRST, _SECOND, _LAST, _ALL = slice(1), slice(1, 2), slice(-1, None), slice(None)
_SHOWN = {
    **dict.fromkeys(["lang", "langx", "wikt-lang", "script", "color", "colour"], _SECOND),
    **dict.fromkeys(["transl", "transliteration", "tlit", "resize", "l", "m", "w"], _LAST),
    **dict.fromkeys(["convert", "cvt"], slice(2)),
    **dict.fromkeys(["nihongo", "hlist", "ubl", "unbulleted list", "linktext"], _ALL),
    **dict.fromkeys(
        ("nowrap", "nobr", "small", "smaller", "big", "large", "em", "strong", "sic", "abbr"),
        _FIRST,
    ),
    **dict.fromkeys(
        ("quote", "blockquote", "cquote", "quotation", "ill", "interlanguage link", "circa"),
        _FIRST,
    ),
    **dict.fromkeys(("smallcaps", "sc", "gloss", "vanchor", "plainlist", "flatlist"), _FIRST),
}


def wikitext_lines(text: str, hidden: Collection[str]) -> Iterator[Line]:
    """Yield a page's headings and prose. Links into the `hidden` namespaces show nothing."""
    running = False
    for line in map(str.strip, _prose(text, hidden).split("\n")):
        if not line or line[0] in "|!{":  # the rows of a table or box that was left open
            running = False
        elif line[0] == "=" and (found := heading(html.unescape(line), _HEADING)):
            yield found._replace(level=max(2, found.level))
        else:
            yield Line(html.unescape(line), continues=running or line[0] in "*#:;")
            running = line[0] not in "*#:;"


def _prose(text: str, hidden: Collection[str]) -> str:
    text = _NOT_PROSE.sub(" ", _COMMENT.sub("", text))
    text = "".join(_PLAIN_LINK.split(text))  # most links, without a call to Python for each
    text = _without_tables(_expand(text, hidden))
    text = _TAG.sub(lambda tag: " " if tag[1] else "", text)
    text = _SCHEME.sub(" ", _URL.sub("\0", text))  # a search for `//` is many times quicker
    return _SWITCH.sub("", text).replace("'''", "").replace("''", "")


def _expand(text: str, hidden: Collection[str]) -> str:
    """Replace each template and link, innermost first, by what it shows."""
    first, *rest = _BRACKET.split(text)
    opened: list[str] = []
    levels = [[first]]

    def close(properly: bool) -> None:
        inside = "".join(levels.pop())
        if opened.pop() == "{{":
            shown = _template(inside) if properly else _BROKEN_TEMPLATE.sub("", inside, count=1)
        elif properly:
            shown = _link(inside, hidden)
        else:
            media = inside.partition(":")[0].strip().lower() in hidden
            shown = _BROKEN_MEDIA.sub("", inside, count=1) if media else inside
        levels[-1].append(shown)

    for bracket, following in zip(rest[::2], rest[1::2], strict=True):
        if bracket in ("{{", "[["):
            if len(opened) == MAX_DEPTH:
                raise TooDeepError
            opened.append(bracket)
            levels.append([])
        elif bracket == "]]":
            if opened and opened[-1] == "[[":
                close(properly=True)
        elif "{{" in opened:
            while opened[-1] != "{{":
                close(properly=False)
            close(properly=True)
        levels[-1].append(following)
        while opened and opened[-1] == "[[" and "\n\n" in following:  # no link spans paragraphs
            close(properly=False)
    while opened:
        close(properly=False)
    return "".join(levels[0])


def _template(inside: str) -> str:
    name, _, arguments = inside.partition("|")
    name = name.strip().lower()
    shown = _FIRST if name.startswith("lang-") else _SHOWN.get(name)
    if shown is None:
        return " "
    values = []
    for argument in arguments.split("|"):
        key, named, value = argument.partition("=")
        if not named or key.strip() in ("1", "2", "3", "text", "quote"):
            values.append(value if named else key)
    return " ".join(values[shown])


def _link(inside: str, hidden: Collection[str]) -> str:
    target, piped, label = inside.partition("|")
    prefix, colon, _ = target.strip().partition(":")
    if colon and prefix:
        other_language = not piped and _LANGUAGE.fullmatch(prefix)
        # Wikis have aliases for File that their dumps do not list.
        if other_language or prefix.strip().lower() in hidden or _MEDIA.search(target.strip()):
            return " "
    return label or target


def _without_tables(text: str) -> str:
    text = "\n" + text
    starts: list[int] = []
    tables: list[tuple[int, int]] = []
    for edge in _TABLE_EDGE.finditer(text):
        if edge[1]:
            starts.append(edge.start())
        elif starts:
            start = starts.pop()
            while tables and tables[-1][0] > start:  # nested in this one
                tables.pop()
            tables.append((start, edge.end()))
    edges = [0, *(edge for table in tables for edge in table), len(text)]
    return "\n\n".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))

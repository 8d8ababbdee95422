"""Telling an HTML tag from prose that compares things, such as "x<y and z>w"."""

BLOCKS = "br|p|li|div|hr|dd|dt|td|th|blockquote"
_OTHERS = """
    a abbr article aside b bdi bdo big body button caption center cite code col colgroup data del
    details dfn dl em figcaption figure font footer h[1-6] head header html i iframe img input ins
    kbd link main mark meta nav ol picture pre q rb rp rt rtc ruby s samp script section small
    source span strike strong style sub summary sup table tbody tfoot thead time title tr tt u ul
    var video wbr categorytree ce charinsert chem gallery graph hiero imagemap includeonly indicator
    inputbox mapframe maplink math noinclude nowiki onlyinclude poem ref references score
    syntaxhighlight templatedata templatestyles timeline
"""

# A known name, and then nothing or what starts as an attribute does. It goes on to
# another line only for another attribute. Group 1 is a block's name.
TAG = (
    rf"</?(?i:({BLOCKS})|{'|'.join(_OTHERS.split())})"
    r"(?:[\s/]*|\s+(?:open|hidden|controls)\s*|\s+[\w:-]+\s*=(?:[^<>\n]|\n(?=\s*[\w:-]+=))*)>"
)

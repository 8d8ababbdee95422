"""One box for each thing in a scene that several triplets describe.

Things are placed one at a time. Each relation to a thing already placed proposes boxes, and the
box that is likeliest under all of those relations together is kept.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from spatialspark.errors import UserError
from spatialspark.relations.schema import OBJECT_BOX, ROLES, SUBJECT_BOX, normalise
from spatialspark.templates import boxes
from spatialspark.templates.mixture import Mix
from spatialspark.templates.model import SpatialTemplates

MAX_RELATIONS = 100
MAX_WORDS = 20  # of one relation
PROPOSALS = 256  # from each relation
PREFERENCE = 2.0  # nats for the box that `predict` gives, over the drawn ones
CROWDING = 20.0  # nats against covering exactly a thing that the scene does not relate to


@dataclass(frozen=True)
class Link:
    """A triplet whose things may carry a tag, as in "man#2", to tell two of one name apart."""

    subject: str
    relation: str
    object: str

    def rows(self, count: int = 1) -> pd.DataFrame:
        words = name_of(self.subject), self.relation, name_of(self.object)
        return pd.DataFrame([words] * count, columns=ROLES)


def name_of(thing: str) -> str:
    return re.sub(r"\s*#\w+$", "", thing)


def lay_out(
    model: SpatialTemplates, sentences: Sequence[str], seed: int = 0
) -> dict[str, list[float]]:
    """Return each thing's left, top, width and height, as fractions of the image."""
    model.require_mix("A layout")
    if model.mirrored:
        raise UserError("A layout needs a model that is not mirrored, to choose the sides.")
    if not 0 < len(sentences) <= MAX_RELATIONS:
        raise UserError(f"A scene has from 1 to {MAX_RELATIONS} relations.")
    links = list(dict.fromkeys(parse(model, sentence) for sentence in sentences))
    things = list(dict.fromkeys(thing for link in links for thing in (link.subject, link.object)))
    placed: dict[str, np.ndarray] = {}

    def anchors(thing: str) -> list[Link]:
        known = {thing, *placed}
        return [link for link in links if thing in _ends(link) and _ends(link) <= known]

    while waiting := [thing for thing in things if thing not in placed]:
        thing = max(waiting, key=lambda thing: len(anchors(thing)))
        if ties := anchors(thing):
            offers = [_propose(model, link, placed, seed) for link in ties]
            candidates = np.concatenate(offers)
            merit = np.concatenate([PREFERENCE * (np.arange(len(offer)) == 0) for offer in offers])
            merit -= sum(_surprise(model, link, placed | {thing: candidates}) for link in ties)
        else:
            first = next(link for link in links if link.subject == thing)
            candidates, merit = _anywhere(model, first)
        for other in placed.keys() - {end for link in ties for end in _ends(link)}:
            merit -= _crowding(thing, other, bool(ties)) * _iou(candidates, placed[other])
        placed[thing] = candidates[np.nanargmax(merit)]
    return {thing: placed[thing].tolist() for thing in things}


def parse(model: SpatialTemplates, sentence: str) -> Link:
    """Read "man riding horse". Longer ones are cut where the model's words are, or at commas."""
    words = normalise(sentence).replace(" #", "#").split()
    if "," in sentence:
        readings = [[part.strip() for part in " ".join(words).split(",")]]
    else:
        cuts = combinations(range(1, len(words)), 2) if len(words) <= MAX_WORDS else []
        readings = [list(map(" ".join, (words[:a], words[a:b], words[b:]))) for a, b in cuts]
    links = [Link(*reading) for reading in readings if len(reading) == 3]
    known = [sum(link.rows().isin(model.vocabulary).iloc[0]) for link in links]
    if known.count(max(known, default=0)) != 1:
        raise UserError(f'Write {sentence!r} with commas, as "subject, relation, object".')
    link = links[known.index(max(known))]
    if link.subject == link.object:
        raise UserError(f"{sentence!r} relates a thing to itself. Call one {link.object}#2.")
    model.subject_boxes(link.rows())  # raises for an unknown word
    return link


def _ends(link: Link) -> set[str]:
    return {link.subject, link.object}


def _crowding(thing: str, other: str, anchored: bool) -> float:
    """A shirt may lie on a jacket, but two men, or two unrelated groups, need room."""
    return CROWDING if name_of(thing) == name_of(other) or not anchored else CROWDING / 10


def _iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return boxes.iou(boxes.from_corner(first), boxes.from_corner(second))


def _anywhere(model: SpatialTemplates, link: Link) -> tuple[np.ndarray, np.ndarray]:
    """Return the subject's typical box at several places across, and the merit of each."""
    typical = model.subject_boxes(link.rows()).to_numpy(float)
    candidates = typical.repeat(22, axis=0)
    candidates[1:, 0] = np.linspace(0, 1 - typical[0, 2], 21)
    return candidates, -np.abs(candidates[:, 0] - typical[0, 0])


def _propose(
    model: SpatialTemplates, link: Link, placed: dict[str, np.ndarray], seed: int
) -> np.ndarray:
    """Return boxes for the end of `link` that is not placed, the model's best first."""
    row = link.rows()
    row[SUBJECT_BOX] = (
        [placed[link.subject]] if link.subject in placed else model.subject_boxes(row)
    )
    objects = np.vstack([model.predict(row), model.sample(row, PROPOSALS, seed)[0]])
    if link.subject in placed:
        return objects
    # Move and stretch each drawn pair so that its object is the placed one.
    subject, target = row[SUBJECT_BOX].to_numpy(), placed[link.object]
    scale = target[2:] / objects[:, 2:]
    corners = target[:2] + scale * (subject[:, :2] - objects[:, :2])
    moved = boxes.from_corner(np.hstack([corners, scale * subject[:, 2:]]))
    return boxes.to_corner(boxes.clip(moved))


def _surprise(model: SpatialTemplates, link: Link, scene: dict[str, np.ndarray]) -> np.ndarray:
    pairs = np.hstack(np.broadcast_arrays(scene[link.subject], scene[link.object]))
    rows = link.rows(len(pairs))
    rows[SUBJECT_BOX + OBJECT_BOX] = pairs
    return model.judge(rows, Mix.surprise)

"""A user's frame as a network's inputs, with the reason for each row that cannot be answered."""

import difflib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from spatialspark.errors import UnknownWordError, UserError
from spatialspark.relations.schema import OVERFLOW, ROLES, normalise
from spatialspark.templates import boxes, network
from spatialspark.templates.examples import Vocabulary, on_the_left
from spatialspark.templates.network import Weights
from spatialspark.templates.vectors import WordVectors

SUGGEST_AMONG = 50_000  # the most frequent words


@dataclass(frozen=True)
class Words:
    """One role's column, with each distinct phrase looked up once."""

    codes: np.ndarray  # each row's place in the arrays below
    numbers: np.ndarray  # in the model's vocabulary, or -1
    terms: np.ndarray  # zero for an unknown phrase
    problems: np.ndarray


@dataclass(frozen=True)
class Lexicon:
    """The words that a model was trained on, and any others that it has vectors for."""

    weights: Weights
    vocabulary: Vocabulary
    source: WordVectors | None

    @cached_property
    def _numbers(self) -> dict[str, dict[str, int]]:
        return {role: {w: n for n, w in enumerate(self.vocabulary[role])} for role in ROLES}

    def look_up(self, column: pd.Series, role: str) -> Words:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        phrases = ["" if pd.isna(phrase) else normalise(str(phrase)) for phrase in distinct]
        numbers = np.array([self._numbers[role].get(phrase, -1) for phrase in phrases], np.int32)
        problems = np.array([self._problem(phrase, role) for phrase in phrases], object)
        terms = np.zeros((len(phrases), self.weights[role].shape[1]), np.float32)
        terms[numbers >= 0] = network.word_terms(self.weights, role, numbers[numbers >= 0])
        if self.source and len(unseen := np.flatnonzero((numbers < 0) & (problems == ""))):
            terms[unseen] = self.source.embed([phrases[n] for n in unseen]) @ self.weights[role]
        return Words(codes, numbers, terms, problems)

    def check(self, phrase: str, role: str) -> None:
        """Raise for an unknown phrase, suggesting near ones."""
        phrase = normalise(phrase)
        if problem := self._problem(phrase, role):
            known = {*self.vocabulary[role]}
            if self.source:
                known.update(self.source.words[:SUGGEST_AMONG])
            near = ", ".join(map(repr, difflib.get_close_matches(phrase[:100], sorted(known))))
            raise UnknownWordError(problem + (f" Did you mean {near}?" if near else ""))

    def _problem(self, phrase: str, role: str) -> str:
        if not phrase:
            return f"The {role} is missing."
        if phrase in self._numbers[role]:
            return ""
        if not self.source:
            return f"The model was not trained on the {role} {phrase!r}."
        missing = self.source.missing(phrase)
        return f"The model has no vector for {missing[0]!r}." if missing else ""


@dataclass(frozen=True)
class Questions:
    words: list[Words]
    subject: np.ndarray
    left: np.ndarray  # where a mirrored model is to put the object on the left
    problems: np.ndarray  # empty text where there is none

    def facing(self, truth: np.ndarray, mirrored: bool) -> Questions:
        """Tell a mirrored model which side each object is really on."""
        return replace(self, left=on_the_left(self.subject, truth) & mirrored)

    def terms(self, rows: slice) -> np.ndarray:
        subject, relation, thing = (words.terms[words.codes[rows]] for words in self.words)
        return subject + relation + thing


def require(frame: pd.DataFrame, names: list[str]) -> None:
    if missing := [name for name in names if name not in frame]:
        raise UserError(f"The rows have no column named {', '.join(missing)}.")


def read_boxes(frame: pd.DataFrame, names: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the boxes in four columns, whether each is left blank, and whether it is sound."""
    require(frame, names)
    columns = [frame[name] for name in names]
    blank = np.all([column.isna().to_numpy() for column in columns], axis=0)
    numeric = [pd.to_numeric(c, errors="coerce").to_numpy(float, na_value=np.nan) for c in columns]
    with np.errstate(all="ignore"):
        found = boxes.from_corner(np.stack(numeric, axis=1)).astype(np.float32)
        low, high = boxes.edges(found)
        sound = ((found[:, 2:] > 0) & (low >= -OVERFLOW) & (high <= 1 + OVERFLOW)).all(axis=1)
    found[~sound] = 0.5  # any box will do for a row that gets no answer
    return found, np.asarray(blank), np.asarray(sound)

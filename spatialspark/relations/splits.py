"""Which rows a model may train on."""

import hashlib

import numpy as np
import pandas as pd

HELD_OUT = 10  # one image in this many


def held_out(image_ids: pd.Series) -> np.ndarray:
    """Whether each row's image is held out. Only its id decides, so it stays so as data grows."""
    return _hashes(image_ids) % HELD_OUT == 0


def _hashes(image_ids: pd.Series, salt: str = "") -> np.ndarray:
    codes, images = pd.factorize(image_ids)
    digests = [hashlib.blake2b(f"{salt}{image}".encode(), digest_size=8) for image in images]
    return np.frombuffer(b"".join(digest.digest() for digest in digests), "<u8")[codes]

"""How each model is built and trained."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Recipe:
    """The defaults are those of Collell, Van Gool and Moens (2018)."""

    model: str
    hidden: tuple[int, ...] = (100, 100)
    epochs: int = 10
    batch_size: int = 64  # of each rank
    learning_rate: float = 1e-4  # of one rank; it grows with the square root of their number
    optimiser: Literal["rmsprop", "adamw"] = "rmsprop"
    train_vectors: bool = False
    mirror: bool = False
    sync_every: int = 256  # steps


RECIPES = {"reg": Recipe("reg"), "pix": Recipe("pix")}

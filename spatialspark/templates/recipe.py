"""How each model is built and trained."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:  # the settings import this module, and must load at once
    from numpy import ndarray


@dataclass(frozen=True)
class Recipe:
    """The defaults are those of Collell, Van Gool and Moens (2018)."""

    model: str
    hidden: tuple[int, ...] = (100, 100)
    epochs: int = 10
    batch_size: int = 64  # of each rank
    learning_rate: float = 1e-4  # of one rank; it grows with the square root of their number
    optimiser: Literal["rmsprop", "adamw"] = "rmsprop"
    weight_decay: float = 0.0  # of AdamW
    reflect: bool = False  # train on mirror images too, marked as such
    train_vectors: bool = False
    mirror: bool = False
    sync_every: int = 256  # steps

    def as_settings(self) -> dict[str, Any]:
        return asdict(self) | {"hidden": list(self.hidden)}

    def decay(self, steps: int) -> float:
        """Return the weight decay for epochs of so many steps. More data needs less of it."""
        return self.weight_decay * min(1, 100 / steps)

    def rates(self, progress: "ndarray") -> "ndarray":
        """Return the learning rate at each fraction of the training. AdamW's rises, then falls."""
        shape = (20 * progress).clip(0, 1) * (1 - progress) if self.optimiser == "adamw" else 1
        return (self.learning_rate * shape + 0 * progress).astype("float32")


RECIPES = {
    "reg": Recipe("reg"),
    "pix": Recipe("pix"),
    "mix": Recipe(
        "mix",
        hidden=(128, 128, 128),
        epochs=30,
        batch_size=256,
        learning_rate=5e-3,
        optimiser="adamw",
        weight_decay=1.0,
        reflect=True,
    ),
}

"""Pictures of fingerprints and of training."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spatialspark.semantic_map.fingerprint import Fingerprint
from spatialspark.som.grid import Grid

INK, PAPER = "#1d4e89", "#eef1f5"


def draw_cells(axes: Axes, grid: Grid, cells: np.ndarray, colours: object) -> None:
    """Fill `cells` in their true shapes and places, with one colour or one each."""
    if grid.hexagonal:
        angles = np.radians(np.arange(30, 390, 60))
        corners, pitch = np.column_stack([np.cos(angles), np.sin(angles)]) / 3**0.5, 3**0.5 / 2
    else:
        corners, pitch = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2, 1.0
    x, y = grid.positions(cells)
    shapes = np.column_stack([x, y * pitch])[:, None] + corners
    axes.add_collection(PolyCollection(list(shapes), facecolors=colours, linewidths=0))
    axes.set(xlim=(-1, grid.width + 0.5), ylim=(grid.height * pitch, -1), aspect="equal")
    axes.set(xticks=[], yticks=[], facecolor=PAPER)
    axes.spines[:].set_visible(False)


def draw_fingerprints(fingerprints: Mapping[str, Fingerprint], file: Path) -> None:
    """Draw fingerprints side by side, under their names."""
    figure, panels = _panels(len(fingerprints))
    for axes, (name, fingerprint) in zip(panels, fingerprints.items(), strict=True):
        draw_cells(axes, fingerprint.grid, fingerprint.cells, INK)
        axes.set_title(name, parse_math=False)
    _save(figure, file)


def draw_curves(curves: Mapping[str, Sequence[float]], file: Path) -> None:
    """Draw each measure by epoch."""
    figure, panels = _panels(len(curves))
    for axes, (name, values) in zip(panels, curves.items(), strict=True):
        axes.plot(range(1, len(values) + 1), values, ".-", color=INK)
        axes.set(title=name.replace("_", " "), xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _save(figure, file)


def _panels(count: int) -> tuple[Figure, np.ndarray]:
    figure = Figure(figsize=(3.4 * count, 3.3), layout="constrained")
    return figure, figure.subplots(1, count, squeeze=False)[0]


def _save(figure: Figure, file: Path) -> None:
    with file.open("wb") as stream:
        figure.savefig(stream, format="png", dpi=120)

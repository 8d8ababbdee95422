"""Pictures of fingerprints and of training."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from spatialspark.figures import save_figure
from spatialspark.semantic_map.fingerprint import Fingerprint
from spatialspark.som.grid import Grid

INK, SECOND_INK, SHARED_INK, PAPER = "#1565c0", "#e8710a", "#1b1030", "#eef1f5"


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


def draw_fingerprints(fingerprints: Mapping[str, Fingerprint], file: str | Path) -> None:
    """Draw fingerprints side by side, under their names."""
    figure, panels = _panels(len(fingerprints))
    for axes, (name, fingerprint) in zip(panels, fingerprints.items(), strict=True):
        draw_cells(axes, fingerprint.grid, fingerprint.cells, INK)
        axes.set_title(name, parse_math=False)
    save_figure(figure, file)


def draw_overlap(
    first: tuple[str, Fingerprint], second: tuple[str, Fingerprint], file: str | Path
) -> None:
    """Draw two named fingerprints on one grid, with the cells that they share."""
    (name, one), (other_name, other) = first, second
    figure = Figure(figsize=(6.4, 6), layout="constrained")
    axes = figure.subplots()
    parts = [(name, one, INK), (other_name, other, SECOND_INK), ("both", one & other, SHARED_INK)]
    for _, part, colour in parts:
        draw_cells(axes, one.grid, part.cells, colour)
    labels = [f"{label} ({len(part)})" for label, part, _ in parts]
    keys = [Patch(color=colour) for *_, colour in parts]
    legend = figure.legend(keys, labels, loc="outside upper center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    save_figure(figure, file)


def draw_curves(curves: Mapping[str, Sequence[float]], file: str | Path) -> None:
    """Draw each measure by epoch."""
    figure, panels = _panels(len(curves))
    for axes, (name, values) in zip(panels, curves.items(), strict=True):
        axes.plot(range(1, len(values) + 1), values, ".-", color=INK)
        axes.set(title=name.replace("_", " "), xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    save_figure(figure, file)


def _panels(count: int) -> tuple[Figure, np.ndarray]:
    figure = Figure(figsize=(3.4 * count, 3.3), layout="constrained")
    return figure, figure.subplots(1, count, squeeze=False)[0]

"""Writing a Matplotlib figure, here or to a store."""

from pathlib import Path

from matplotlib.figure import Figure


def save_figure(figure: Figure, file: str | Path) -> None:
    """Write SVG if the file's name ends so, and PNG otherwise."""
    file = Path(file) if isinstance(file, str) else file
    with file.open("wb") as stream:
        figure.savefig(stream, format="svg" if file.suffix == ".svg" else "png", dpi=120)

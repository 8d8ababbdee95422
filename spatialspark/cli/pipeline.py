"""Commands that run the whole pipeline."""

import typer

app = typer.Typer()

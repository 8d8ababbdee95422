"""Commands that build and query spatial templates."""

import typer

app = typer.Typer()

"""The options that commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from spatialspark.stages.job import Job

Config = Annotated[Path | None, typer.Option(metavar="FILE", help="A YAML file of settings.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override one setting. Repeat for more."),
]
Out = Annotated[str, typer.Option(metavar="DIR", help="The folder to write.")]
Picture = Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw it, as PNG or SVG.")]


def start_job(
    config: Path | None, overrides: list[str] | None, defaults: Sequence[str] = ()
) -> Job:
    from spatialspark.config import load_settings

    settings = load_settings(config, overrides or (), defaults)  # before the slow imports

    from spatialspark.stages.job import Job

    return Job(settings)

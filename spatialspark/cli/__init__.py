"""The command line. Commands import their work lazily, so that queries start at once."""

import gc
import io
import logging
import signal
import sys
from typing import Annotated, NoReturn

import typer
from typer.main import get_command_name

import spatialspark
from spatialspark.cli import documents, download, map_queries, maps, pipeline, questions, templates
from spatialspark.errors import BusyError, UserError

FAILED, BUSY, INTERRUPTED = 1, 75, 130  # 75 is the EX_TEMPFAIL of sysexits.h

app = typer.Typer(
    help="Semantic maps from text, and spatial templates from annotated images.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
PANELS = {
    "Pipeline": [pipeline],
    "Semantic maps": [maps, map_queries],
    "Your documents": [documents],
    "Spatial templates": [templates, questions],
}
GROUPS = [group for groups in PANELS.values() for group in groups]
for heading, groups in PANELS.items():
    for group in groups:
        for registered in group.app.registered_commands:
            registered.rich_help_panel = heading
        app.add_typer(group.app)
app.add_typer(download.app, rich_help_panel="Pipeline")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"spatialspark {spatialspark.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main(command: str | None = None) -> None:
    """Run the command line, or one `command` of it as a `spark-submit` job."""
    interrupts = []

    def interrupt(number: int, _: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    # A scheduler stops a job with SIGTERM; as an interrupt, it closes the run and cleans up.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    logging.root.addHandler(logging.NullHandler())  # Py4J logs every error that it also raises.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a word may be outside the locale
    try:
        arguments = [command, *sys.argv[1:]] if command else sys.argv[1:]
        _narrowed(arguments[0] if arguments else "")(arguments, prog_name="spatialspark")
    except BaseException as error:
        if interrupts:  # Libraries turn an interrupt into errors of every kind.
            _fail("interrupted", INTERRUPTED)
        if isinstance(error, UserError | OSError):
            _fail(error, BUSY if isinstance(error, BusyError) else FAILED)
        raise
    finally:
        gc.freeze()  # or exiting takes a second, to collect what MLflow imported


def _narrowed(name: str) -> typer.Typer:
    """Return the program with one command alone, as Typer takes milliseconds to prepare each."""
    commands = [own for group in GROUPS for own in group.app.registered_commands]
    found = [
        own for own in commands if own.callback and get_command_name(own.callback.__name__) == name
    ]
    if not found:
        return app
    narrow = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    narrow.registered_commands, narrow.registered_callback = found, app.registered_callback
    return narrow


def _fail(error: object, code: int) -> NoReturn:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(code)

"""The commands, and how a failure ends: one line on stderr and a status other than 0."""

import io
import sys
from typing import Annotated

import typer

from adsme_tf.cli import measuring, modelling, recognising, spotting
from adsme_tf.cli.console import show, show_error
from adsme_tf.errors import AdsmeError
from adsme_tf.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    spotting.demo,
    spotting.spot,
    spotting.report,
    spotting.forget,
    modelling.synthesize,
    modelling.prepare,
    modelling.train,
    modelling.export,
    measuring.evaluate,
    measuring.score,
    measuring.reproduce,
    recognising.train_recognizer,
    recognising.recognize,
):
    app.command(short_help=command.__doc__)(command)


def _version(wanted: bool) -> None:
    if wanted:
        show(f"adsme {__version__}")
        raise typer.Exit


@app.callback()
def _adsme(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find micro-expressions in face video. adsme finds brief facial movements; it does not detect lies."""


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may be in a script that the terminal lacks
    try:
        app(arguments, prog_name="adsme")
    except AdsmeError as error:
        show_error(error)
        sys.exit(1)
    except OSError as error:
        show_error(f"{error.filename}: {error.strerror}" if error.filename else error)
        sys.exit(1)

"""The `epose` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence

import typer

from epose.cli import learning, solver_commands
from epose.errors import EposeError
from epose.system.text import printable

app = typer.Typer(
    help="Routes for TSP, CVRP, split-delivery and arc routing, by search or by a learned policy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (solver_commands.solve, solver_commands.check, solver_commands.compare):
    app.command()(command)
learning.add_commands(app)


def main(arguments: Sequence[str] | None = None) -> None:
    # Sweeping the libraries' long-lived objects, while they load and again at exit, would take a
    # third of a short command's time.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a letter of a user's names
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="epose")
    except EposeError as error:
        print(f"error: {printable(error)}", file=sys.stderr)
        sys.exit(error.exit_status)

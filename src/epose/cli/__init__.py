"""The `epose` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence

import typer

from epose.cli import learning, solver_commands
from epose.cli.failures import MachineFaults, tell
from epose.cli.option_groups import SectionedHelp
from epose.errors import EposeError
from epose.system.signals import ending_as_on_ctrl_c

app = typer.Typer(
    help="Plan routes for orders or along streets, and train policies that learn to route.",
    cls=MachineFaults,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (solver_commands.solve, solver_commands.check, solver_commands.compare):
    app.command(cls=SectionedHelp)(command)
learning.add_commands(app)


def main(arguments: Sequence[str] | None = None) -> None:
    # Sweeping the libraries' long-lived objects, while they load and again at exit, would take a
    # third of a short command's time.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a letter of a user's names
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with ending_as_on_ctrl_c():
            app(arguments, prog_name="epose")
    except EposeError as error:
        tell(*f"error: {error}".split("\n"))
        sys.exit(error.exit_status)

"""The entry point: finds the command, and turns errors into exit statuses."""

import gc
import importlib
import signal
import sys
import traceback

import click

from fuzzbridge.errors import InternalError, UsageError

_COMMANDS = (
    "run",
    "list",
    "draft",
    "show",
    "replay",
    "shrink",
    "regress",
    "known",
    "corpus",
    "coverage",
    "init",
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"fuzzbridge.cli.{cmd_name}").command
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fuzzbridge")
def _fuzzbridge() -> None:
    """Coverage-guided fuzzing for unedited Hypothesis tests and atheris harnesses."""


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = _fuzzbridge(prog_name="fuzzbridge", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = UsageError.exit_status
    except click.Abort:
        status = 130
    except (UsageError, InternalError) as error:
        click.echo(f"Error: {error}", err=True)
        status = error.exit_status
    except Exception:
        traceback.print_exc()
        click.echo("Error: this is a fault of fuzzbridge, not of the code under test.", err=True)
        status = InternalError.exit_status
    # Python would look through every object as it exits.
    gc.freeze()
    sys.exit(status)

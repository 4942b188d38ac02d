"""The `figureground` command. Each subcommand is a module here that defines `command`."""

import gc
import importlib
from typing import Any

import click

_COMMANDS = (
    "segment",
    "extract",
    "objects",
    "track",
    "label",
    "view",
    "evaluate",
    "train",
    "demo",
    "info",
)
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # more than the imports make
_EXPECTED_ERRORS = (OSError, ValueError, TypeError, MemoryError, ImportError, RuntimeError)


class _Commands(click.Group):
    """Imports a subcommand only when it is needed, and prints its errors on one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return importlib.import_module(f"{__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.Exit, click.Abort, BrokenPipeError:
            raise
        except _EXPECTED_ERRORS as error:
            raise click.ClickException(" ".join(str(error).split()) or repr(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="figureground")
def main() -> None:
    """Split photos into regions, order them from back to front, and cut out figures."""


def program() -> None:
    """`main`, for a process that ends with it, and need not collect its cycles at the end."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        main(prog_name="figureground")
    finally:
        gc.freeze()

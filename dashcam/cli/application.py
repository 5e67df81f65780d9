"""Options, logging and error handling shared by all commands."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from dashcam.core.text import sanitize_text
from dashcam.errors import DashcamError, UsageError

EXIT_FAILURE, EXIT_USAGE = 1, 2

ConfigOption = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Overrides the keys it names.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
WorkersOption = Annotated[
    int | None,
    typer.Option("--workers", min=1, max=256, metavar="N", help="Default: one process a core."),
]

logger = logging.getLogger("dashcam")


class _SanitizingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = "error: " if record.levelno >= logging.ERROR else ""
        return prefix + sanitize_text(record.getMessage())


def create_application(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def run_application(application: typer.Typer) -> None:
    """Log to stderr, and turn each error that the user can fix into one line and an exit code."""
    handler = logging.StreamHandler()
    handler.setFormatter(_SanitizingFormatter())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        application()
    except DashcamError as error:
        logger.error("%s", error)
        sys.exit(EXIT_USAGE if isinstance(error, UsageError) else EXIT_FAILURE)
    except OSError as error:
        prefix = f"{error.filename}: " if error.filename else ""
        logger.error("%s%s", prefix, error.strerror or error)
        sys.exit(EXIT_FAILURE)

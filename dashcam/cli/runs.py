"""`dashcam review` and `dashcam remove`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from dashcam.errors import UsageError

logger = logging.getLogger(__name__)

RunArgument = Annotated[Path, typer.Argument(metavar="DIR", help="The run directory.")]


def run_review_command(
    directory: RunArgument,
    sign_id: Annotated[str, typer.Argument(metavar="ID", help="The `id` of a sign or an entry.")],
    confirm: Annotated[bool, typer.Option("--confirm", help="The label is correct.")] = False,
    kind: Annotated[
        str | None, typer.Option("--label", metavar="KIND", help="Such as stop or speed_limit_80.")
    ] = None,
    value: Annotated[
        str | None, typer.Option(metavar="NUMBER", help="With --label, such as 3.5 or '25 mph'.")
    ] = None,
    reject: Annotated[bool, typer.Option("--reject", help="It is not a sign.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Remove the review.")] = False,
) -> None:
    """Confirm, relabel or reject a sign, and update the exports."""
    from dashcam.api.run import open_run

    if confirm + reject + undo + (kind is not None) != 1 or (value and not kind):
        raise UsageError("give one of --confirm, --label KIND [--value NUMBER], --reject or --undo")
    run = open_run(directory)
    if kind is not None:
        run.relabel_sign(sign_id, kind, value)
    elif confirm:
        run.confirm_sign(sign_id)
    elif reject:
        run.reject_sign(sign_id)
    else:
        run.undo_review(sign_id)
    logger.info(f"Updated {sign_id} and the exports in {directory}.")


def run_remove_command(
    directory: RunArgument,
    names: Annotated[
        list[str], typer.Argument(metavar="CLIP...", help="Scanned files, directories or clip ids.")
    ],
) -> None:
    """Delete recordings from a run, with their signs and reviews. The source files stay."""
    from dashcam.api.run import open_run

    for source in open_run(directory).remove_recordings(*names):
        logger.info(f"Removed {source} from {directory}.")

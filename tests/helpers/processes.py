"""Runs the `dashcam` command."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager

COMMAND = [sys.executable, "-m", "dashcam"]


def run_cli(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=180, **options)


def _restore_sigint_handler():
    """A test run in the background ignores SIGINT, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def start_cli(*arguments, **options):
    """Yield the process, and kill it at the end, so that a failed test cannot hang on it."""
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        text=True,
        preexec_fn=_restore_sigint_handler,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        **options,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, timeout_s=60):
    """Return the first truthy result of `condition`."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.03)
    return result

"""Timers, and the baselines that the figures are ratios of."""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import av
import psutil

DASHCAM_COMMAND = [str(Path(sys.executable).with_name("dashcam"))]
MEMORY_POLL_INTERVAL_S = 0.25


class Row(NamedTuple):
    description: str
    result: str
    target: str = ""


class ScanCost(NamedTuple):
    duration_s: float
    peak_memory_mb: float


def measure_seconds(job: Callable[[], object]) -> float:
    start_s = time.perf_counter()
    job()
    return time.perf_counter() - start_s


def measure_interleaved(round_count: int, *jobs: Callable[[], object]) -> list[float]:
    """Return each job's median seconds. Jobs alternate, so that other load affects all alike."""
    rounds = [[measure_seconds(job) for job in jobs] for _ in range(round_count)]
    return [median(durations_s) for durations_s in zip(*rounds, strict=True)]


def run_command(*arguments: object) -> None:
    """Raises `RuntimeError`, with the command's error output, if it fails."""
    process = subprocess.run(list(map(str, arguments)), capture_output=True, text=True)
    if process.returncode:
        raise RuntimeError(f"{process.args} exited with {process.returncode}: {process.stderr}")


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def scan_into_new_run(path: Path, *options: object, launcher: Sequence[str] = ()) -> None:
    with tempfile.TemporaryDirectory() as output_directory:
        run_command(*launcher, *DASHCAM_COMMAND, "scan", path, "--out", output_directory, *options)


def decode_all_frames(path: Path) -> None:
    """The decode-only baseline: a clip or a directory, on all cores, with no start-up cost."""
    for clip_path in sorted(path.iterdir()) if path.is_dir() else [path]:
        with av.open(clip_path) as container:
            container.streams.video[0].cctx.thread_type = "AUTO"
            for _ in container.decode(video=0):
                pass


def measure_memory_mb(process: psutil.Process) -> float:
    """Return the memory of a process tree. On Linux, shared pages count once."""
    byte_count = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            memory = member.memory_full_info()
            byte_count += getattr(memory, "pss", memory.rss)
    return byte_count / 1e6


def measure_scan_cost(path: Path) -> ScanCost:
    peak_memory_mb = 0.0
    start_s = time.perf_counter()
    with tempfile.TemporaryDirectory() as output_directory:
        command = [*DASHCAM_COMMAND, "scan", str(path), "--out", output_directory]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak_memory_mb = max(peak_memory_mb, measure_memory_mb(process))
            time.sleep(MEMORY_POLL_INTERVAL_S)
    if process.returncode:
        raise RuntimeError(f"scanning {path} exited with {process.returncode}")
    return ScanCost(time.perf_counter() - start_s, peak_memory_mb)

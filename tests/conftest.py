import pytest
from helpers.media import write_clip
from hypothesis import settings

from dashcam.config import load_config
from dashcam.pipeline.executor import open_local_pool
from dashcam.pipeline.runs import open_run_for_writing
from dashcam.pipeline.scan_request import ScanRequest
from dashcam.pipeline.scan_runner import run_scan

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def config():
    return load_config()


@pytest.fixture(scope="session")
def clip_path(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clean") / "clean.mp4")


@pytest.fixture(scope="session")
def pool():
    with open_local_pool(2) as shared_pool:
        yield shared_pool


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def scan_paths(pool, output_directory):
    """Scans on a pool that is already running. Keyword arguments are `ScanRequest` fields."""

    def scan(*paths, output_directory=output_directory, **request_fields):
        with open_run_for_writing(output_directory) as store:
            return run_scan(ScanRequest(paths, **request_fields), store, pool)

    return scan

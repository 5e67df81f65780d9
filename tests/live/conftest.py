import pytest
from helpers.servers import run_camera_server


@pytest.fixture
def camera_server():
    with run_camera_server() as server:
        yield server

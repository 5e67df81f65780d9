from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashcam.core.redaction import redact_url

URL_TEMPLATES = (
    "rtsp://me:{}@cam/live",
    "http://cam/video?pwd={}",
    "rtsp://cam/user=me&password={}",
    "rtmp://cam/live/{}",
    "me:{}@cam/main",
    "rtsp:/me:{}@cam/main",
    "rtsp//me:{}@cam/main",
    " RTSP://me:{}@cam:554",
    "rtsp://me:{}/main",
    "cam/video?pwd={}",
    "192.0.2.1:554/{}",
)


@given(st.text("@:/?#=&%! ab", max_size=6), st.booleans())
def test_no_password_survives_redaction(symbols, is_escaped):
    password = f"SECRET{quote(symbols) if is_escaped else symbols}SECRET"
    for template in URL_TEMPLATES:
        assert "SECRET" not in redact_url(template.format(password))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rtsp://me:secret@cam:554/main", "rtsp://cam:554/..."),
        ("udp://[::1]:5000", "udp://[::1]:5000"),
        ("admin:secret@host/main", "...@host/..."),
        ("trips/me@home/a.mp4", "trips/me@home/a.mp4"),
        (r"C:\clips\me@home.mp4", r"C:\clips\me@home.mp4"),
        ("2026-03-14 17:40:00.mp4", "2026-03-14 17:40:00.mp4"),
    ],
)
def test_redaction_keeps_hosts_and_file_paths(text, expected):
    assert redact_url(text) == expected

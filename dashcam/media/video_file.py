"""Opens a video file so that read errors stay distinguishable from the end of the file."""

import io
import os
from pathlib import Path

import av
from av.container import InputContainer

from dashcam.errors import InputError

READ_BUFFER_BYTES = 2**18
TS_PACKET_SIZES = (188, 192, 204)
_PADDING_BYTES = b"\0\xff"
_ALLOWED_FORMATS = "mov,avi,matroska,mpegts,mpeg,flv,asf,h264,hevc,mjpeg,m4v,yuv4mpegpipe"
"""Otherwise FFmpeg renders a text file as video, and follows a playlist to other hosts."""


class VideoFileHandle(io.FileIO):
    """Records the first read error, which several FFmpeg demuxers report as the end of the file."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path
        self.size = os.fstat(self.fileno()).st_size
        self.read_error: str | None = None

    def read(self, size: int | None = -1) -> bytes:
        """Return no bytes from the first error on."""
        if self.read_error:
            return b""
        try:
            data = self.read_bytes(size)
            if not data and self.tell() < self.size:
                self.read_error = "the file became shorter while it was read"
        except OSError as error:
            self.read_error = error.strerror or str(error)
            return b""
        return data

    def read_bytes(self, size: int | None) -> bytes:
        return super().read(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Return a negative error code, as FFmpeg expects, for an invalid `offset`."""
        try:
            return super().seek(offset, whence)
        except OSError as error:
            return -(error.errno or 1)

    def ends_within_ts_packet(self) -> bool:
        """Return whether a transport stream is truncated, as opposed to complete or padded."""
        self.seek(max(self.size - max(TS_PACKET_SIZES), 0))
        tail = self.read()
        remainders = (tail[len(tail) - self.size % size :] for size in TS_PACKET_SIZES)
        return all(remainder.strip(_PADDING_BYTES) for remainder in remainders)


def open_video(path: Path) -> tuple[VideoFileHandle, InputContainer]:
    """Raises `InputError` if `path` cannot be read or is not a video. The caller closes both."""
    try:
        file = VideoFileHandle(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    header = file.read(12)
    file.seek(0)
    try:
        options = {"format_whitelist": _ALLOWED_FORMATS}
        return file, av.open(file, "r", container_options=options, buffer_size=READ_BUFFER_BYTES)
    except av.FFmpegError as error:
        file.close()
        raise InputError(f"{path}: {file.read_error or _describe_header(header)}") from error


def _describe_header(header: bytes) -> str:
    """Return why FFmpeg cannot open a file that starts with `header`."""
    if not header:
        return "the file is empty"
    if header[4:8] == b"ftyp":
        return (
            "the clip has no index, as when the power is cut while recording; "
            "the camera may repair it when next switched on"
        )
    return "not a video, or damaged beyond reading"

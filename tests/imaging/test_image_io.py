import cv2
import numpy as np
import pytest
from helpers.media import render_close_up
from PIL import Image

from dashcam.errors import InputError
from dashcam.imaging.image_io import load_image, read_image

ORIENTATION_TAG, ROTATE_CLOCKWISE = 0x0112, 6


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_each_format_is_read_upright_and_refused_when_truncated(suffix, tmp_path):
    image = render_close_up("stop")
    path = tmp_path / f"photo.{suffix}"
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = ROTATE_CLOCKWISE
    for pixels, options in ((np.rot90(image), {"exif": exif}), (image, {})):
        Image.fromarray(pixels[..., ::-1]).save(path, **options)
        assert cv2.absdiff(read_image(path), image).mean() < 4
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"photo.{suffix}: "):
        read_image(path)


def test_pillow_image_is_converted_to_bgr():
    image = render_close_up("stop")
    assert np.array_equal(load_image(Image.fromarray(image[..., ::-1])), image)

import cv2
import numpy as np
import pytest
from PIL import Image

from wsis_jax.core import images
from wsis_jax.core.dataset import Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Window
from wsis_jax.core.instances import Instances
from wsis_jax.core.views import View, read_views

RAMP = np.tile(np.arange(0, 256, 5, dtype=np.uint8), (8, 1))


@pytest.mark.parametrize(
    ("mode", "suffix"), [("L", "png"), ("P", "png"), ("RGBA", "png"), ("CMYK", "tif"), ("RGB", "webp")]
)
def test_modes_read_as_rgb(tmp_path, mode, suffix):
    Image.fromarray(RAMP).convert(mode).save(tmp_path / f"a.{suffix}", lossless=True)
    assert np.array_equal(images.read_image(tmp_path / f"a.{suffix}"), np.dstack([RAMP] * 3))


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize(("gain", "channels"), [(257, 1), (16, 1), (257, 3)])
def test_deep_images_keep_their_range(tmp_path, suffix, gain, channels):
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), np.dstack([RAMP.astype(np.uint16) * gain] * channels))
    assert np.abs(images.read_image(tmp_path / f"a.{suffix}")[..., 0].astype(int) - RAMP).max() <= 1


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_upright_unless_the_annotation_fits_the_stored_pixels(tmp_path, suffix):
    path, exif = tmp_path / f"a.{suffix}", Image.Exif()
    exif[274] = 6
    Image.fromarray(RAMP).convert("RGB").save(path, exif=exif, lossless=True)
    assert images.image_size(path) == (8, 52)
    assert np.array_equal(images.read_image(path)[..., 0], np.rot90(RAMP, -1))
    assert np.array_equal(images.read_image(path, (52, 8))[..., 0], RAMP)
    with pytest.raises(InputError, match=r"8 x 52.*9 x 9"):
        images.read_image(path, (9, 9))


@pytest.mark.parametrize("reader", [images.read_image, images.verify_image])
def test_missing_and_truncated_images_are_named(tmp_path, reader):
    path = tmp_path / "cut.jpg"
    with pytest.raises(InputError, match=r"cut\.jpg: the image is missing"):
        reader(path)
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (200, 200, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(InputError, match=r"cut\.jpg: the image cannot be read"):
        reader(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [15_000, 50_000])
def test_huge_images_are_refused_from_the_header(tmp_path, side):
    (tmp_path / "a.pgm").write_bytes(f"P5 {side} {side} 255 ".encode())
    with pytest.raises(InputError, match="200 megapixels"):
        images.image_size(tmp_path / "a.pgm")


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_large_photo_read_at_a_smaller_scale_gives_the_same_view(tmp_path, orientation):
    exif, smooth = Image.Exif(), np.random.default_rng(0).integers(256, size=(9, 12, 3), dtype=np.uint8)
    exif[0x0112] = orientation
    Image.fromarray(smooth).resize((1203, 901), Image.Resampling.BICUBIC).save(
        tmp_path / "a.jpg", exif=exif, quality=95
    )
    whole = images.read_image(tmp_path / "a.jpg")
    sample = Sample("a.jpg", tmp_path / "a.jpg", *whole.shape[1::-1], Instances.from_boxes([]))
    view = View(Window(101, 203, 800, 850), (120, 100), (128, 128), flip=True)
    assert len(sample.read_image(view.scale)) < len(whole) / 3
    assert abs(read_views(sample, [view])[0] - view.pixels(whole).astype(int)).mean() < 2

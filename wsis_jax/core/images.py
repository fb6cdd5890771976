"""Reading images: the one place that decides on colour, bit depth and orientation."""

import contextlib
import functools
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from jaxtyping import UInt8
from PIL import ExifTags, Image, ImageOps

from wsis_jax.core.errors import InputError

Rgb = UInt8[np.ndarray, "h w 3"]

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
MAX_PIXELS = 200_000_000
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit is lower, and would refuse what we accept
_UNDO_SIDEWAYS = {
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def image_size(path: Path, stated: tuple[int, int] | None = None) -> tuple[int, int]:
    """The (width, height) that `read_image` gives, from the header alone."""
    with _opened(path) as image:
        return _upright_size(image) if _turn_upright(path, image, stated) else _stored_size(image)


def is_turned(path: Path) -> bool:
    """Whether the image's EXIF data asks for a rotation or a mirroring."""
    with _opened(path) as image:
        return _orientation(image) in range(2, 9)


def read_image(path: Path | str, stated: tuple[int, int] | None = None, scale: float = 1) -> Rgb:
    """An image as RGB. It is turned upright, unless its annotation's `stated` size fits only the stored pixels.

    If only `scale` of its size is needed, a JPEG may come at a half, a quarter or an eighth, which is much faster.
    """
    path = Path(path)
    with _opened(path) as image:
        # Pillow turns a TIFF as it loads it, so every image is turned, and then turned back if need be.
        undo = None if _turn_upright(path, image, stated) else _UNDO_SIDEWAYS[_orientation(image)]
        if scale <= 0.5:
            image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
        ImageOps.exif_transpose(image, in_place=True)
        return _to_rgb(image if undo is None else image.transpose(undo))


def as_rgb(image: np.ndarray | Image.Image) -> Rgb:
    """A caller's grey, RGB or RGBA array, or Pillow image, as `read_image` would give it."""
    if isinstance(image, Image.Image):
        return _to_rgb(ImageOps.exif_transpose(image))
    image = np.asarray(image)
    if not image.size or image.ndim < 2 or image.shape[2:] not in ((), (3,), (4,)) or image.dtype != np.uint8:
        raise InputError(f"an image must be uint8 with the shape (height, width, 3), not {image.dtype}{image.shape}")
    return image if image.shape[2:] == (3,) else _to_rgb(Image.fromarray(image))


def verify_image(path: Path, stated: tuple[int, int] | None = None) -> None:
    """Raise the InputError that `read_image` would, at a fraction of its cost for a JPEG, and once for a file."""
    stat = path.stat() if path.exists() else None
    _verify(path, stated, stat and (stat.st_ino, stat.st_size, stat.st_ctime_ns))


@functools.lru_cache(maxsize=2**18)
def _verify(path: Path, stated: tuple[int, int] | None, _version: object) -> None:
    with _opened(path) as image:
        _turn_upright(path, image, stated)
        image.draft("L", (1, 1))
        image.load()


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    too_large = InputError(f"{path}: the image has over {MAX_PIXELS // 10**6} megapixels; cut it into tiles")
    try:
        with path.open("rb") as file, Image.open(file) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path}: the image is missing; --images DIR names the folder that holds it") from None
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{path}: the image cannot be read ({error})") from None


def _orientation(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def _is_sideways(image: Image.Image) -> bool:
    return _orientation(image) in _UNDO_SIDEWAYS


def _stored_size(image: Image.Image) -> tuple[int, int]:
    # Pillow gives a TIFF's upright size, and every other format's stored one.
    return (image.height, image.width) if image.format == "TIFF" and _is_sideways(image) else image.size


def _upright_size(image: Image.Image) -> tuple[int, int]:
    width, height = _stored_size(image)
    return (height, width) if _is_sideways(image) else (width, height)


def _turn_upright(path: Path, image: Image.Image, stated: tuple[int, int] | None) -> bool:
    width, height = _upright_size(image)
    if stated is None or stated == (width, height):
        return True
    if stated == _stored_size(image):
        return False
    raise InputError(f"{path}: the image is {width} x {height}, but its annotation says {stated[0]} x {stated[1]}")


def _to_rgb(image: Image.Image) -> Rgb:
    if image.mode not in ("I", "F") and not image.mode.startswith("I;16"):
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    # Pillow's conversion clips deep grey at 255. Cameras often fill only 10 to 14 of the bits, so scale by those used.
    values = np.nan_to_num(np.asarray(image, np.float32))
    values -= min(values.min(), 0)
    peak = float(values.max())
    full = 1.0 if image.mode == "F" and peak <= 1 else max(2 ** np.ceil(np.log2(peak + 1)) - 1, 255)
    return np.repeat(np.rint(values * (255 / full)).astype(np.uint8)[..., None], 3, axis=-1)

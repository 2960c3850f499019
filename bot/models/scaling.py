"""Scaling a picture down within a fixed amount of memory."""

import contextlib
import threading

from PIL import ExifTags, Image, ImageOps

MAX_DECODED_BYTES = 384_000_000
MAX_GIVEN_SIDE = 200_000
LARGE_BYTES = 50_000_000
"""Pictures past this are decoded one at a time."""
STRIP_PIXELS = 2_000_000
_one_at_a_time = threading.Lock()

# Pillow's own limit would refuse a phone's 200-megapixel JPEG, which decodes at an eighth the size.
Image.MAX_IMAGE_PIXELS = MAX_DECODED_BYTES


class TooLarge(Exception):
    """Decoding the picture would take more than `MAX_DECODED_BYTES`."""


def scaled(given: Image.Image, side: int) -> Image.Image:
    """An upright RGBA copy that fits a square of that side. `given` must not be loaded yet."""
    # A progressive JPEG is held whole, at two bytes a sample, whatever size it is decoded to.
    samples = given.width * given.height * len(given.getbands())
    held = 2 * samples if given.info.get("progressive") else 0
    given.draft(None, (side, side))
    cost = held + given.width * given.height * _bytes_per_pixel(given)
    if cost > MAX_DECODED_BYTES or max(given.size) > MAX_GIVEN_SIDE:
        raise TooLarge
    with _one_at_a_time if cost > LARGE_BYTES else contextlib.nullcontext():
        given.load()
        small = _reduced(given, max(1, max(given.size) // (2 * side)))
        orientation = given.getexif().get(ExifTags.Base.Orientation, 1)
        given.close()
    small.thumbnail((side, side))
    small.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(small, in_place=True)
    return small


def _bytes_per_pixel(given: Image.Image) -> int:
    """What decoding takes. Some decoders keep copies of their own."""
    if given.format in ("WEBP", "AVIF"):
        return 16
    stored = 1 if given.mode in ("1", "L", "P") else 4
    return 2 * stored if given.format == "TIFF" else stored


def _reduced(given: Image.Image, factor: int) -> Image.Image:
    """Average each square of pixels, converting one strip at a time.

    A palette cannot be averaged as it is, and converting the whole picture multiplies its size.
    """
    width, height = given.size
    small = Image.new("RGBA", (-(-width // factor), -(-height // factor)))
    rows = factor * max(1, STRIP_PIXELS // (width * factor))
    for top in range(0, height, rows):
        strip = given.crop((0, top, width, min(top + rows, height))).convert("RGBA")
        small.paste(strip.reduce(factor), (0, top // factor))
    return small

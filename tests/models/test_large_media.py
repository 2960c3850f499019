import io
import struct
import zlib

import pytest
from PIL import Image

from bot.models import media


def png(width, height, depth, colour, rows):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, 0))
    return media.PNG_SIGNATURE + head + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def test_fine_lines_in_a_large_scan_are_averaged_and_not_dropped():
    scan = png(8000, 1000, 1, 0, (b"\0" + b"\xaa" * 1000) * 1000)
    data, _ = media.picture(scan)
    shown = Image.open(io.BytesIO(data)).convert("L")
    darkest, lightest = shown.getextrema()
    assert shown.size == (1568, 196)
    assert 120 < darkest <= lightest < 135


def test_a_picture_with_too_many_pixels_is_refused_before_it_is_decoded():
    with pytest.raises(media.Unreadable, match="12000 × 12000"):
        media.picture(png(12_000, 12_000, 8, 6, b""))

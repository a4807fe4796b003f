import io
import struct
import zlib

import pillow_heif
import pytest
from PIL import Image, ImageChops, ImageCms, ImageOps

from annotation.errors import BadInput
from annotation.formats import limits
from annotation.formats.images import render
from tests.shared import shared

RED, BLUE, WHITE = (220, 20, 20), (20, 20, 220), (255, 255, 255)
pillow_heif.register_heif_opener()


def saved(image, kind, **options):
    output = io.BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()


def shown(data):
    rendition = render(data)
    image = Image.open(io.BytesIO(rendition.data))
    assert (image.size, image.mode) == ((rendition.width, rendition.height), "RGB")
    assert image.format == {"jpg": "JPEG", "png": "PNG"}[rendition.extension]
    return image


def flag():
    """Blue, with a red corner at the top left."""
    image = Image.new("RGB", (96, 64), BLUE)
    image.paste(RED, (0, 0, 48, 32))
    return image


def near(colour):
    return pytest.approx(colour, abs=12)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
def test_a_turned_photo_is_upright_and_loses_its_metadata(kind, orientation):
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = orientation, "a secret place"
    upright = flag()
    upright.getexif()[0x0112] = orientation
    upright = ImageOps.exif_transpose(upright)
    data = saved(flag(), kind, exif=exif.tobytes())
    image = shown(data)
    assert image.size == upright.size
    for point in ((8, 8), (image.width - 8, 8), (8, image.height - 8)):
        assert image.getpixel(point) == near(upright.getpixel(point))
    assert b"secret" in data
    assert b"secret" not in render(data).data
    assert not image.getexif()


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "GIF"), ("RGB", "BMP")])
def test_other_colour_modes_keep_their_colours(mode, kind):
    image = flag().quantize() if mode == "P" else flag().convert(mode)
    assert shown(saved(image, kind)).getpixel((8, 8)) == near(RED)


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    image = shown(saved(flag(), "PNG", icc_profile=swapped))
    assert image.getpixel((8, 8)) == near(BLUE)
    assert "icc_profile" not in image.info


def test_a_damaged_profile_is_ignored():
    assert shown(saved(flag(), "PNG", icc_profile=b"nonsense")).getpixel((8, 8)) == RED


@pytest.mark.parametrize(
    ("mode", "grey", "kind"),
    [("I;16", 32896, "PNG"), ("I;16B", 32896, "TIFF"), ("I", 32896, "TIFF"), ("F", 0.5, "TIFF")],
)
def test_deep_grey_is_scaled_and_not_clipped(mode, grey, kind):
    assert shown(saved(Image.new(mode, (8, 8), grey), kind)).getpixel((0, 0)) == (128, 128, 128)


@pytest.mark.parametrize(
    ("mode", "options"), [("RGBA", {}), ("LA", {}), ("P", {"transparency": 0}), ("L", {"transparency": 0})]
)
def test_transparency_becomes_white(mode, options):
    assert shown(saved(Image.new(mode, (8, 8), 0), "PNG", **options)).getpixel((0, 0)) == WHITE


def test_a_real_product_cutout_has_a_white_background():
    assert shown(shared("photos-saleor/images/saleor-beanie-1.png").read_bytes()).getpixel((0, 0)) == WHITE


def test_a_drawing_keeps_every_pixel_and_the_same_input_gives_the_same_bytes():
    image = Image.effect_mandelbrot((300, 200), (-2, -1, 1, 1), 50).convert("RGB")
    assert shown(saved(image, "PNG")).tobytes() == image.tobytes()
    assert render(saved(image, "JPEG")) == render(saved(image, "JPEG"))


def test_a_large_picture_is_scaled_with_no_seams(monkeypatch):
    monkeypatch.setattr(limits, "RENDITION_SIDE", 400)
    image = Image.effect_mandelbrot((500, 2000), (-2, -1, 1, 1), 50).point(lambda v: 64 + v // 2).convert("RGB")
    difference = ImageChops.difference(shown(saved(image, "PNG")), image.resize((200, 800), Image.Resampling.LANCZOS))
    assert max(high for _, high in difference.getextrema()) <= 1


@pytest.mark.parametrize("side", [12_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    data = bytearray(saved(flag(), "PNG"))
    data[16:24] = struct.pack(">LL", side, side)
    data[29:33] = struct.pack(">L", zlib.crc32(data[12:29]))
    with pytest.raises(BadInput, match="limit of 120 megapixels"):
        render(bytes(data))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
def test_an_image_that_is_cut_short_is_refused(kind):
    data = saved(flag(), kind)
    with pytest.raises(BadInput, match="damaged"):
        render(data[: len(data) * 3 // 4])


@pytest.mark.parametrize("data", [b"", b"<svg></svg>", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n"])
def test_what_is_not_a_picture_is_refused(data):
    with pytest.raises(BadInput, match="not an image"):
        render(data)

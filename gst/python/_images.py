# SPDX-License-Identifier: LGPL-2.1-or-later
"""Warps images, into an image or into a network's input."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from . import _native, _options
from ._batch import Batch
from ._lens import Lens, check_lens
from ._output import Output
from ._pictures import Picture, is_planar, with_three_axes
from ._places import ITEM_BYTES, Place, find_place

_WARP_KEYWORDS = _options.SAMPLING | _options.PLACEMENT
_TENSOR_KEYWORDS = _WARP_KEYWORDS | _options.TENSOR
# The values of video-direction that swap the axes, by name and by number.
_SWAPS = ("90r", "90l", "ul-lr", "ur-ll", "1", "3", "6", "7")


def _find_default_size(picture: Picture, out: Any, direction: str | None) -> tuple[int, int]:
    shape = tuple(getattr(out, "shape", ()))
    if len(shape) == 2 + picture.has_channels and all(shape):
        height, width = shape[-2:] if picture.planar else shape[:2]
        return width, height
    swaps = (str(picture.orientation) if direction == "auto" else direction) in _SWAPS
    return (picture.height, picture.width) if swaps else (picture.width, picture.height)


def warp(
    image: Any,
    matrix: Any = None,
    size: tuple[int, int] | None = None,
    *,
    src_quad: Any = None,
    dst_quad: Any = None,
    lens: Lens | None = None,
    out: Any = None,
    layout: str = "hwc",
    format: str | None = None,
    **options: Any,
) -> Any:
    """Warps an image as cudawarpperspective does.

    Args:
        image: An array or a sample. The result has an array's type and channels. A sample gives
            RGB, RGBA or gray. In integers a fourth channel is alpha, which weights the others.
        matrix: 3x3 or 2x3, from the image to the result, as for cv2.warpPerspective(). Without it
            or a quad, the image is scaled to the size.
        size: The result's width and height. By default it is that of `out`, or of the image.
        src_quad, dst_quad: Four corners, clockwise from the top left, in place of the matrix.
        lens: The image's. A sample's own is used without it.
        out: The array to write.
        layout: "hwc" or "chw", for the image and the result.
        format: "BGR" if the channels are in OpenCV's order.
        **options: interpolation, border_mode, border_color, fit, video_direction, inverse, clip
            and visible_point.

    Returns:
        `out`, a NumPy array for a NumPy image, and otherwise a DeviceArray.
    """
    settings = _options.parse("warp", _WARP_KEYWORDS, options)
    geometry = _options.parse_geometry(matrix, src_quad, dst_quad)
    place = find_place((image, out))
    picture = Picture(place, "image", image, is_planar(layout), format)
    if size is None:
        size = _find_default_size(picture, out, options.get("video_direction"))
    output = Output(place, image, picture.get_shape(*_options.parse_size(size)), picture.dtype, out)
    dst = with_three_axes(output.array, picture.planar), picture.planar, picture.is_bgr, None
    _native.warp(place, settings, geometry, dst, picture.through(check_lens(lens)))
    return output.finish()


def split_layout(layout: str | tuple[str, str], options: dict[str, Any]) -> bool:
    """Puts the tensor's layout into the options, and returns whether the images are planar."""
    planar = False
    for word in layout if isinstance(layout, tuple | list) else (layout,):
        if not isinstance(word, str) or word not in ("hwc", "chw", "nchw", "nhwc"):
            raise ValueError(f"layout must be hwc, chw, nchw or nhwc, not {word!r}")
        if word[0] == "n":
            options["layout"] = word
        else:
            planar = word == "chw"
    return planar


def open_tensor(
    place: Place,
    first_input: Any,
    count: int,
    size: Any,
    options: dict[str, Any],
    out: Any,
    spare_bytes: int = 0,
) -> Output:
    """The options have been parsed."""
    width, height = _options.parse_size(size)
    dtype, order = options.get("dtype") or "float32", options.get("channels") or "rgb"
    if dtype not in ("uint8", "float16", "float32"):
        raise ValueError(f"dtype must be uint8, float16 or float32, not {dtype!r}")
    if order not in ("rgb", "bgr", "gray"):
        raise ValueError(f"channels must be rgb, bgr or gray, not {order!r}")
    channels = 1 if order == "gray" else 3
    is_nhwc = options.get("layout") == "nhwc"
    shape = (count, height, width, channels) if is_nhwc else (count, channels, height, width)
    output = Output(place, first_input, shape, dtype, out, spare_bytes)
    if out is not None and any(
        shape[axis] > 1 and stride != ITEM_BYTES[dtype] * math.prod(shape[axis + 1 :])
        for axis, stride in enumerate(output.array.strides)
    ):
        raise ValueError("out must be contiguous")
    return output


def _open_images(
    place: Place, images: Any, planar: bool, order: str | None
) -> tuple[list[Any], bool]:
    """Returns each picture's source, and whether they are BGR."""
    if not isinstance(images, list | tuple) and len(getattr(images, "shape", ())) == 4:
        stack = place.read("images", images)
        count, shape, (step, *strides) = stack.shape[0], stack.shape[1:], stack.strides
        sources = [stack.view(i * step, stack.dtype, shape, tuple(strides)) for i in range(count)]
        # They are all alike, so one check serves.
        pictures = [Picture(place, "images[0]", first, planar, order) for first in sources[:1]]
    else:
        listed = images if isinstance(images, list | tuple) else [images]
        pictures = [Picture(place, f"images[{i}]", x, planar, order) for i, x in enumerate(listed)]
        sources = [picture.source for picture in pictures]
    if not pictures:
        raise ValueError("images is empty")
    return sources, pictures[0].is_bgr


def _check_lenses(lens: Any, count: int) -> list[object]:
    if not isinstance(lens, list | tuple):
        return [check_lens(lens)] * count
    if len(lens) != count:
        raise ValueError(f"lens has {len(lens)} items, but there are {count} images")
    return [check_lens(each) for each in lens]


def to_tensor(
    images: Any,
    size: tuple[int, int],
    *,
    matrix: Any = None,
    src_quad: Any = None,
    dst_quad: Any = None,
    lens: Lens | Sequence[Lens | None] | None = None,
    out: Any = None,
    layout: str | tuple[str, str] = "hwc",
    format: str | None = None,
    **options: Any,
) -> Batch:
    """Makes a network's input of one or many images in one launch, as cudabatchtensor does.

    Args:
        images: An image, a list of them, or an array with one more axis in front. They may differ
            in size and type. In floats, 1 is white.
        size: The tensor's width and height.
        lens: One for all the images, or one for each.
        out: A contiguous array to write.
        layout: The images' ("hwc" or "chw"), the tensor's ("nchw" or "nhwc"), or a pair of both.
        **options: dtype, channels, mean and std. These and the other arguments are as for warp().
    """
    planar = split_layout(layout, options)
    settings = _options.parse("to_tensor", _TENSOR_KEYWORDS, options)
    geometry = _options.parse_geometry(matrix, src_quad, dst_quad)
    given = images if isinstance(images, list | tuple) else (images,)
    place = find_place((*given, out))
    sources, is_bgr = _open_images(place, images, planar, format)
    pictures = [
        (source, planar, is_bgr, own)
        for source, own in zip(sources, _check_lenses(lens, len(sources)), strict=True)
    ]
    output = open_tensor(place, given[0], len(sources), size, options, out)
    warps = _native.to_tensor(place, settings, geometry, output.array, pictures)
    return Batch(output.finish(), len(sources), warps)

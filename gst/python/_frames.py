# SPDX-License-Identifier: LGPL-2.1-or-later
"""Frames as arrays, and arrays as frames."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from . import _fields, _native
from ._array import CPU, DeviceArray
from ._gi import to_gst_sample
from ._pictures import Picture, is_planar
from ._places import ITEM_BYTES, Place, find_place

if TYPE_CHECKING:
    from gi.repository import Gst

# By the type, the channels and whether they are planar. The first is the default.
_FORMATS = {
    ("uint8", 1, False): ("GRAY8",),
    ("uint16", 1, False): ("GRAY16_LE",),
    ("uint8", 3, False): ("RGB", "BGR"),
    ("uint8", 4, False): ("RGBA", "BGRA", "ARGB", "ABGR", "RGBx", "BGRx", "xRGB", "xBGR"),
    ("uint8", 3, True): ("RGBP", "BGRP"),
}


def get_planes(sample: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo) -> tuple[DeviceArray, ...]:
    """Returns an array for each plane of a device frame. One of nvcodec's is copied on the device.

    The shape is (rows, columns), or (rows, columns, channels) for an interleaved plane.

    Raises NotOnDeviceError for a frame in system memory.
    """
    return tuple(map(DeviceArray, _native.open_planes(sample, False)))


def get_frame(sample: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo) -> DeviceArray:
    """Returns a device frame as one array.

    The shape is (H, W) for gray formats, (H, W, C) for packed ones and (C, H, W) for planar ones.

    Raises NotOnDeviceError for a frame in system memory, and ValueError if the planes do not form
    one array, as in NV12.
    """
    first, *others = _native.open_planes(sample, False)
    if not others:
        return DeviceArray(first)

    step = others[0].pointer - first.pointer
    for index, plane in enumerate(others, 1):
        expected = (first.pointer + index * step, first.shape, first.strides)
        if step <= 0 or (plane.pointer, plane.shape, plane.strides) != expected:
            raise ValueError("The planes of this frame do not form one array: use get_planes()")
    shape, strides = (1 + len(others), *first.shape), (step, *first.strides)
    return DeviceArray(first.view(0, first.dtype, shape, strides))


@contextmanager
def edit(target: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo) -> Iterator[tuple[DeviceArray, ...]]:
    """Gives a device frame's planes for writing, as get_planes() does for reading.

        with gstcudavision.edit(info) as (luma, chroma):
            torch.from_dlpack(luma)[100:200, 300:400] = 16

    The pipeline's later work waits for all that has been queued, on any stream, by the end of the
    block. A frame that another branch shares is copied first. See set_homography() for `target`.
    """
    planes = _native.open_planes(target, True)
    try:
        yield tuple(map(DeviceArray, planes))
    finally:
        _native.finish_edit(target, planes[0])


def has_format(picture: Picture) -> bool:
    """Whether GStreamer has a format for an array."""
    return (picture.dtype, picture.channels, picture.planar and picture.channels > 1) in _FORMATS


def _has_plain_rows(array: _native.Array, planar: bool) -> bool:
    """Whether each row is contiguous, and comes after the one before, as does each plane."""
    least = ITEM_BYTES[array.dtype]
    for axis in (2, 1, 0):
        length, stride = array.shape[axis], array.strides[axis]
        if stride < least if axis <= planar else length > 1 and stride != least:
            return False
        least = length * stride if axis <= planar else length * least
    return True


def make_sample(
    place: Place, picture: Picture, format: str | None = None, rate: tuple[int, int] = (0, 1)
) -> object:
    """Copies the array only if it is on the host, or if a frame cannot have its strides."""
    planar, array = picture.planar and picture.channels > 1, picture.source
    formats = _FORMATS[picture.dtype, picture.channels, planar]
    format = formats[0] if format is None else format + "P" * (planar and format in ("RGB", "BGR"))
    _fields.choice("format", format, formats)
    if picture.planar and not planar:
        array = array.view(0, array.dtype, (*array.shape[1:], 1), (*array.strides[1:], 0))
    if array.device_id == CPU or not _has_plain_rows(array, planar):
        size = picture.width * picture.height * picture.channels * ITEM_BYTES[array.dtype]
        given, array = array, place.allocate(size).view(0, array.dtype, array.shape)
        _native.copy(place, (array, planar, False, None), (given, planar, False, None))
    return _native.make_sample(array, format, rate, place.address[1])


def to_sample(
    array: Any,
    *,
    layout: str = "hwc",
    format: str | None = None,
    framerate: tuple[int, int] = (0, 1),
) -> Gst.Sample:
    """Makes a device sample of an image, for appsrc's "push-sample".

    The sample uses the array's own memory if that is on a GPU and has contiguous rows, so do not
    change the array afterwards. Elements read it after the work that is now on the current stream,
    and never write to it.

    Args:
        array: uint8 with 1, 3 or 4 channels, or uint16 with one.
        layout: "hwc", or "chw" for three planes.
        format: GStreamer's name, such as "BGR". By default the channels are gray, RGB or RGBA.
        framerate: The numerator and the denominator, for the caps.
    """
    place = find_place((array,))
    picture = Picture(place, "array", place.read("array", array), is_planar(layout))
    if not has_format(picture):
        raise TypeError(
            f"array must be of uint8, or gray of uint16, and cannot have four planes. It is"
            f" {picture.dtype} of the shape {picture.source.shape}"
        )
    if not (
        isinstance(framerate, tuple)
        and [type(number) for number in framerate] == [int, int]
        and 0 <= framerate[0] < 2**31 > framerate[1] > 0
    ):
        raise ValueError(f"framerate must be a pair such as (30, 1), not {framerate!r}")
    return to_gst_sample(
        make_sample(place, picture, None if format is None else str(format), framerate)
    )

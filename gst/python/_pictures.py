# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks an `image` argument, which is an array or a sample."""

from __future__ import annotations

from typing import Any

from . import _native
from ._options import MAX_SIZE
from ._places import Place

_TYPES = ("uint8", "uint16", "float16", "float32")
_IS_BGR = {None: False, "RGB": False, "RGBA": False, "BGR": True, "BGRA": True}


def is_planar(layout: str) -> bool:
    if not isinstance(layout, str) or layout not in ("hwc", "chw"):
        raise ValueError(f"layout must be 'hwc' or 'chw', not {layout!r}")
    return layout == "chw"


def with_three_axes(array: _native.Array, planar: bool) -> _native.Array:
    """Gives a gray image an axis for its channel."""
    if len(array.shape) != 2:
        return array
    if planar:
        return array.view(0, array.dtype, (1, *array.shape), (0, *array.strides))
    return array.view(0, array.dtype, (*array.shape, 1), (*array.strides, 0))


class Picture:
    """An image as the extension takes it.

    Attributes:
        source: An array with three axes, or a sample.
        has_channels: Whether the image has an axis for its channels.
        orientation: What video_direction="auto" stands for, as a GstVideoOrientationMethod.
    """

    def __init__(
        self, place: Place, name: str, image: Any, planar: bool, order: str | None = None
    ) -> None:
        if order.__class__ not in (str, type(None)) or order not in _IS_BGR:
            raise ValueError(f"format must be RGB, BGR, RGBA or BGRA, not {order!r}")
        self.planar, self.is_bgr = planar, _IS_BGR[order]
        if isinstance(image, _native.Array):
            self._read_array(name, image)
        elif not hasattr(image, "shape") and _native.is_sample(image):
            self.source: Any = image
            _, shape, self.dtype, self.orientation = _native.describe_sample(image)
            self.height, self.width, self.channels = shape
            self.has_channels = self.channels > 1
        else:
            self._read_array(name, place.read(name, image))

    def _read_array(self, name: str, array: _native.Array) -> None:
        shape = array.shape
        self.dtype, self.orientation, self.has_channels = array.dtype, 0, len(shape) == 3
        if self.dtype not in _TYPES:
            raise TypeError(f"{name} must be of {', '.join(_TYPES)}, not {self.dtype}")
        if len(shape) == 2:
            self.height, self.width, self.channels = *shape, 1
        elif len(shape) != 3:
            raise ValueError(f"{name} must have two or three axes, not the shape {shape}")
        elif self.planar:
            self.channels, self.height, self.width = shape
        else:
            self.height, self.width, self.channels = shape
        if self.channels not in (1, 3, 4):
            axes, other = ("(C, H, W)", "hwc") if self.planar else ("(H, W, C)", "chw")
            raise ValueError(
                f"{name} must be {axes} with 1, 3 or 4 channels, not {shape}."
                f" For the other order of axes, pass layout={other!r}"
            )
        if not (0 < self.width <= MAX_SIZE and 0 < self.height <= MAX_SIZE):
            raise ValueError(f"{name} must have 1 to {MAX_SIZE} pixels each way, not {shape}")
        self.source = array if self.has_channels else with_three_axes(array, self.planar)

    def get_shape(self, width: int, height: int) -> tuple[int, ...]:
        """That of an array like this one, at another size."""
        if not self.has_channels:
            return height, width
        return (self.channels, height, width) if self.planar else (height, width, self.channels)

    def through(self, lens: object = None) -> _native.Picture:
        return self.source, self.planar, self.is_bgr, lens

# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads the warp meta, and moves points and boxes through it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _fields, _native
from ._places import from_numpy, to_numpy

if TYPE_CHECKING:
    from gi.repository import Gst

TO_INPUT, TO_OUTPUT = 0, 1


def move(
    warps: bytes, direction: int, items: Any, width: int, slots: Any = None
) -> NDArray[np.float64]:
    """Moves points or boxes, each through the warp of its slot, or else through the first."""
    name = "points" if width == 2 else "boxes"
    moved = np.array(to_numpy(name, items), np.float64, order="C")
    if moved.shape == (0,):
        return moved.reshape(0, width)
    if moved.shape[-1:] != (width,):
        raise ValueError(f"{name} must have the shape (..., {width}), not {moved.shape}")
    rows = from_numpy(moved.reshape(-1, width))
    if slots is None:
        _native.move(warps, direction, rows)
        return moved

    indices = to_numpy("slots", slots)
    if indices.size and indices.dtype.kind not in "iu":
        raise TypeError(f"slots must be whole numbers, not {indices.dtype}")
    if indices.ndim >= moved.ndim or indices.shape != moved.shape[: indices.ndim]:
        raise ValueError(f"slots must have the shape {moved.shape[:-1]}, not {indices.shape}")
    if indices.size != rows.shape[0]:
        indices = np.repeat(indices, rows.shape[0] // indices.size)
    _native.move(warps, direction, rows, from_numpy(np.ascontiguousarray(indices, np.int64)))
    return moved


class Warp:
    """How a frame or tensor was made from the warp's input.

    Points have the shape (..., 2), with pixel centres at integers. Boxes have the shape (..., 4):
    left, top, right and bottom, with pixel edges at integers, as detectors give them. A moved box
    bounds the part of it that both pictures show. Anything that cannot be mapped becomes NaN.

    Attributes:
        matrix: 3x3, from the input to the output. With a lens it starts from the ideal picture.
        has_lens: Whether the input was seen through a lens.
        input_size, output_size: Width and height.
    """

    def __init__(self, warp: bytes) -> None:
        matrix, has_lens, input_size, output_size = _native.describe_warp(warp)
        self.input_size: tuple[int, int] = input_size
        self.output_size: tuple[int, int] = output_size
        self.matrix = _fields.read_matrix(matrix)
        self.has_lens = bool(has_lens)
        self._warp = warp

    def points_to_input(self, points: Any) -> NDArray[np.float64]:
        return move(self._warp, TO_INPUT, points, 2)

    def points_to_output(self, points: Any) -> NDArray[np.float64]:
        return move(self._warp, TO_OUTPUT, points, 2)

    def boxes_to_input(self, boxes: Any) -> NDArray[np.float64]:
        return move(self._warp, TO_INPUT, boxes, 4)

    def boxes_to_output(self, boxes: Any) -> NDArray[np.float64]:
        return move(self._warp, TO_OUTPUT, boxes, 4)


def get_warp(source: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo) -> Warp:
    """Reads the meta of the last warp, or raises MissingMetaError. It keeps no frame alive."""
    return Warp(_native.read_warp(source))

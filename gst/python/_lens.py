# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads and attaches the lens meta."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _fields, _native

if TYPE_CHECKING:
    from gi.repository import Gst

# In the order of GstCudaVisionLensModel and GstCudaVisionProjection.
Model = Literal["pinhole", "fisheye", "unified", "double-sphere", "extended-unified"]
Projection = Literal["perspective", "cylindrical", "equirectangular"]

_DISTORTION_SIZE = 14
_COEFFICIENTS = {
    "pinhole": 14,
    "fisheye": 4,
    "unified": 5,
    "double-sphere": 2,
    "extended-unified": 2,
}


@dataclass(frozen=True, eq=False)
class Lens:
    """The arguments of OpenCV's initUndistortRectifyMap. `distortion` is padded to 14 numbers."""

    model: Model
    camera_matrix: NDArray[np.float64]
    distortion: NDArray[np.float64]
    rotation: NDArray[np.float64]
    new_camera_matrix: NDArray[np.float64]
    projection: Projection


def get_lens(source: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo) -> Lens:
    """Reads cudalens's meta, or raises MissingMetaError."""
    model, camera, distortion, rotation, new_camera, projection = _native.read_lens(source)
    return Lens(
        get_args(Model)[model],
        _fields.read_matrix(camera),
        np.frombuffer(distortion).copy(),
        _fields.read_matrix(rotation),
        _fields.read_matrix(new_camera),
        get_args(Projection)[projection],
    )


def _pad_distortion(model: Model, distortion: ArrayLike) -> NDArray[np.float64]:
    given = np.trim_zeros(np.array(distortion, np.float64).ravel(), "b")
    if given.size > _COEFFICIENTS[model]:
        raise ValueError(f"A {model} has {_COEFFICIENTS[model]} coefficients, not {given.size}")
    return np.concatenate((given, np.zeros(_DISTORTION_SIZE - given.size)))


def _make_fields(lens: Lens) -> _native.Fields:
    return {
        "model": _fields.choice("model", lens.model, get_args(Model)),
        "camera-matrix": _fields.doubles(_fields.as_matrix("camera_matrix", lens.camera_matrix)),
        "distortion": _fields.doubles(_pad_distortion(lens.model, lens.distortion)),
        "rotation": _fields.doubles(_fields.as_matrix("rotation", lens.rotation)),
        "new-camera-matrix": _fields.doubles(
            _fields.as_matrix("new_camera_matrix", lens.new_camera_matrix)
        ),
        "projection": _fields.choice("projection", lens.projection, get_args(Projection)),
    }


@lru_cache(maxsize=256)
def _check_contents(lens: Lens, contents: tuple[bytes, ...]) -> object:
    return _native.check_lens(_make_fields(lens))


def check_lens(lens: Lens | None) -> object:
    """Gives a lens in the extension's form. Its arrays may have changed since the last call."""
    if lens is None:
        return None
    if not isinstance(lens, Lens):
        raise TypeError(f"lens must be a Lens, as from load_lens(), not {type(lens).__name__}")
    arrays = lens.camera_matrix, lens.distortion, lens.rotation, lens.new_camera_matrix
    try:
        return _check_contents(lens, tuple(np.asarray(array).tobytes() for array in arrays))
    except ValueError as error:
        raise ValueError(f"lens is invalid: {error}") from None


def attach_lens(target: object, lens: Lens) -> None:
    _native.attach_meta(target, "GstCudaVisionLensMeta", _make_fields(lens))


def set_lens(
    target: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo,
    model: Model,
    camera_matrix: ArrayLike,
    distortion: ArrayLike,
    *,
    rotation: ArrayLike = ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    new_camera_matrix: ArrayLike | None = None,
    projection: Projection = "perspective",
) -> None:
    """Attaches a lens meta in place of any earlier one. See set_homography() for `target`.

    The matrices must suit the frame's size. `new_camera_matrix` is `camera_matrix` by default.
    """
    if new_camera_matrix is None:
        new_camera_matrix = camera_matrix
    arrays = [np.asarray(a) for a in (camera_matrix, distortion, rotation, new_camera_matrix)]
    attach_lens(target, Lens(model, arrays[0], arrays[1], arrays[2], arrays[3], projection))

# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads the features meta into NumPy arrays, and attaches it."""

from __future__ import annotations

import copy
import ctypes
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _fields, _native
from ._array import DeviceArray, Hold

if TYPE_CHECKING:
    from gi.repository import Gst

KEYPOINT_DTYPE: np.dtype[np.void] = np.dtype(
    [(name, "f4") for name in ("x", "y", "size", "angle", "response")]
    + [("octave", "i4"), ("laplacian", "i4")]
)
_MAX_FEATURES = 262144
_SETTINGS = (
    *("octave-layers", "max-features", "bit-depth", "upright", "normalize"),
    *("hessian-threshold", "octaves"),
    *("contrast-threshold", "edge-threshold", "sigma", "upscale", "root"),
)


def _ref_buffer(buffer: int | None) -> _native.Reference | None:
    return _native.Reference(_native.ref(buffer), _native.unref) if buffer else None


def _download(buffer: _native.Reference | None, array: NDArray[Any]) -> NDArray[Any]:
    size = array.nbytes
    if buffer and size and _native.extract(buffer.address, 0, array.ctypes.data, size) != size:
        raise _native.Error("The features could not be read from the device")
    return array


class Features:
    """A frame's features, strongest first. Each array is downloaded when it is first used.

    A pickle holds the downloaded arrays, and no device memory.

    Attributes:
        count: The number of keypoints.
        truncated: Whether weaker keypoints were left out.
        descriptor_size: A multiple of 32 up to 256, or 0 if there are no descriptors.
        detector: "surf" or "sift", or None if the meta names no detector.
    """

    def __init__(self, info: _native.FeaturesInfo) -> None:
        self.count: int = info.count
        self.truncated = bool(info.truncated)
        self.descriptor_size: int = info.descriptor_size
        self.detector: str | None = info.detector and info.detector.decode(errors="replace")
        self._fields = _native.Reference(
            _native.copy_structure(info.fields), _native.free_structure
        )
        self._mask = _ref_buffer(info.mask)
        self._mask_shape = (info.height, info.width)
        self._keypoints = _ref_buffer(info.keypoints)
        self._descriptors = _ref_buffer(info.descriptors)

    def __getstate__(self) -> dict[str, Any]:
        values = ("keypoints", "descriptors", "mask", "settings")
        return (
            vars(self)
            | {name: getattr(self, name) for name in values}
            | dict.fromkeys(("_keypoints", "_descriptors", "_mask", "_fields"))
        )

    # Unlike a pickle, these two keep the buffers, which nothing writes to.
    def __copy__(self) -> Features:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Features:
        twin = memo[id(self)] = object.__new__(type(self))
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    @cached_property
    def keypoints(self) -> NDArray[np.void]:
        """An array of `count` records of KEYPOINT_DTYPE."""
        return _download(self._keypoints, np.empty(self.count, KEYPOINT_DTYPE))

    @property
    def points(self) -> NDArray[np.float32]:
        """The keypoints' x and y with the shape (count, 2), as OpenCV takes them."""
        return np.column_stack((self.keypoints["x"], self.keypoints["y"]))

    @cached_property
    def descriptors(self) -> NDArray[np.float32]:
        """The descriptors in host memory, with the shape (count, descriptor_size)."""
        return _download(self._descriptors, np.empty((self.count, self.descriptor_size), "f4"))

    @cached_property
    def settings(self) -> dict[str, float]:
        """The detector's settings that the meta has, by the names of their properties."""
        values = ((name, _native.read_number(self._fields.address, name)) for name in _SETTINGS)
        return {name: value for name, value in values if value is not None}

    @cached_property
    def mask(self) -> NDArray[np.uint8] | None:
        """0 for each pixel that the detector ignored and 255 for the rest, or None."""
        if not self._mask:
            return None
        pixels = _download(self._mask, np.empty(_native.get_size(self._mask.address), np.uint8))
        return pixels.reshape(self._mask_shape) if all(self._mask_shape) else pixels

    @property
    def device_descriptors(self) -> DeviceArray:
        """The descriptors in device memory, without a copy."""
        if not self.descriptor_size:
            raise _native.MissingMetaError("These features have no descriptors")
        if not self._descriptors:
            raise _native.NotOnDeviceError(
                "These features hold no device memory, as after pickling: use `descriptors`"
            )
        hold = Hold(_native.hold_bytes(self._descriptors.address))
        shape = (self.count, self.descriptor_size)
        return DeviceArray(hold, hold.view.data[0], shape, (4 * self.descriptor_size, 4), "f4")


def get_features(source: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo) -> Features:
    """Reads a detector's meta, or raises MissingMetaError. The result keeps no frame alive."""
    info = _native.FeaturesInfo()
    _native.read_features(_native.buffer_address(source), ctypes.byref(info))
    return Features(info)


def set_features(
    target: Gst.Buffer | Gst.PadProbeInfo,
    keypoints: NDArray[np.void],
    descriptors: ArrayLike | None = None,
    *,
    truncated: bool = False,
) -> None:
    """Attaches a copy of the features in place of any earlier ones.

    Args:
        target: As for set_homography().
        keypoints: N records of KEYPOINT_DTYPE, strongest first.
        descriptors: Floats with the shape (N, size), or None. The size is a multiple of 32 up to
            256, and each row has a length of at most 1.
        truncated: Whether weaker keypoints were left out.
    """
    keypoints = np.asarray(keypoints)
    if keypoints.dtype != KEYPOINT_DTYPE or keypoints.ndim != 1:
        raise TypeError("The keypoints must be an array of KEYPOINT_DTYPE with one axis")
    count = len(keypoints)
    if count > _MAX_FEATURES:
        raise ValueError(f"A frame may have {_MAX_FEATURES} keypoints, not {count}")
    floats = np.empty((count, 0), "f4") if descriptors is None else np.asarray(descriptors, "f4")
    if floats.shape not in [(count, size) for size in range(0, 257, 32)]:
        raise ValueError(
            f"The descriptors need the shape ({count}, a multiple of 32 up to 256),"
            f" not {floats.shape}"
        )

    fields = {
        "count": _fields.guint(count),
        "truncated": _fields.boolean(truncated),
        "descriptor-size": _fields.guint(floats.shape[1]),
        "keypoints": _fields.buffer(keypoints),
        "descriptors": _fields.buffer(floats),
    }
    _fields.attach(target, "GstCudaVisionFeaturesMeta", fields)

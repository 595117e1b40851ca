# SPDX-License-Identifier: LGPL-2.1-or-later
"""Features, matches, homographies and lenses of single images."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _elements, _fields, _native, _options
from ._array import CPU
from ._errors import NotOnDeviceError
from ._features import KEYPOINT_DTYPE, Features
from ._homography import Homography, get_homography
from ._lens import Lens, attach_lens, check_lens, get_lens
from ._places import find_place, from_numpy


def _find_detector(detector: str) -> str:
    return f"cuda{_fields.choice('detector', detector, ('sift', 'surf'))[1]}"


def detect(
    image: Any,
    detector: str = "sift",
    *,
    layout: str = "hwc",
    format: str | None = None,
    **options: Any,
) -> Features:
    """Finds an image's features as cudasift or cudasurf does, and waits for their number.

    Args:
        image, layout, format: As for warp().
        detector: "sift" or "surf".
        **options: That element's properties, such as max_features.
    """
    factory = _find_detector(detector)
    _options.check_keywords("detect", options, _options.list_keywords(factory))
    place = find_place((image,))
    sample = _elements.to_device_sample(place, "image", image, layout, format)
    return Features(_elements.run_detector(place, factory, sample, options))


def _get_descriptors(name: str, features: Features) -> Any:
    if not isinstance(features, Features):
        raise TypeError(f"{name} must be Features, as from detect(), not {type(features).__name__}")
    if not features.descriptor_size:
        raise ValueError(f"{name} has no descriptors")
    descriptors: Any
    try:
        descriptors = features.device_descriptors
    except NotOnDeviceError:
        descriptors = np.asarray(features.descriptors, np.float32)
    found = features.keypoints.dtype, features.keypoints.shape, descriptors.shape
    if found != (KEYPOINT_DTYPE, (features.count,), (features.count, features.descriptor_size)):
        raise ValueError(f"{name} has keypoints or descriptors that do not fit its count")
    return descriptors


def match(a: Features, b: Features, ratio: float = 0.8) -> NDArray[np.int64]:
    """Returns the (N, 2) indices of matching features, in `a` and in `b`.

    A feature of `a` matches its nearest in `b` if that is nearer than `ratio` times the second
    nearest. Only features whose `laplacian` is the same are compared.
    """
    descriptors = _get_descriptors("a", a), _get_descriptors("b", b)
    kinds = [(f.detector, f.settings.get("root", False)) for f in (a, b) if f.detector]
    if a.descriptor_size != b.descriptor_size or kinds[:1] != kinds[-1:]:
        raise ValueError("a and b have descriptors of different kinds")
    if not isinstance(ratio, int | float | np.number) or not 0 < ratio <= 1:
        raise ValueError(f"ratio must be above 0 and at most 1, not {ratio!r}")

    found = np.full(a.count, -1, np.int32)
    if a.count and b.count:
        place = find_place(descriptors)
        first = a.keypoints.tobytes(), place.read("a", descriptors[0])
        second = b.keypoints.tobytes(), place.read("b", descriptors[1])
        _native.match(place, first, second, float(ratio), from_numpy(found))
    matched = np.flatnonzero(found >= 0)
    return np.column_stack((matched, found[matched]))


def register(
    image: Any,
    reference: Any,
    *,
    detector: str = "sift",
    lens: Lens | None = None,
    layout: str = "hwc",
    format: str | None = None,
    **options: Any,
) -> Homography:
    """Finds the homography from an image to a reference, as cudahomography does, and waits for it.

    If the image does not show the reference, the result's `valid` is false.

    Args:
        image, layout, format: As for warp().
        reference: Another image, or the path of an image file.
        detector: "sift" or "surf".
        lens: The image's. The matrix then starts from its ideal picture.
        **options: The properties of cudahomography, such as model, and of the detector.
    """
    factory = _find_detector(detector)
    own = _options.list_keywords("cudahomography")
    _options.check_keywords("register", options, own | _options.list_keywords(factory))
    for_detector = {name: options.pop(name) for name in options.keys() - own}
    check_lens(lens)

    place = find_place((image, reference))
    if isinstance(reference, str | os.PathLike):
        os.stat(reference)
        options["reference_location"] = reference
    element = _elements.make_element(place, "cudahomography", options)
    if "reference_location" not in options:
        sample = _elements.to_device_sample(place, "reference", reference, layout, format)
        _native.set_reference(element, sample)
    sample = _elements.to_device_sample(place, "image", image, layout, format)
    sample = _elements.run_detector(place, factory, sample, for_detector)
    if lens is not None:
        attach_lens(sample, lens)
    return get_homography(_elements.process(element, sample, options))


def load_lens(
    path: str | os.PathLike[str],
    size: tuple[int, int],
    camera: str | int | None = None,
    **options: Any,
) -> Lens:
    """Reads a calibration file as cudalens does.

    Args:
        size: The width and height of the images that the lens is for.
        camera: Which of the file's cameras to take.
        **options: The other properties of cudalens, such as balance and fov.
    """
    _options.check_keywords("load_lens", options, _options.list_keywords("cudalens") - {"location"})
    width, height = _options.parse_size(size)
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be text or a Path, not {type(path).__name__}")
    os.stat(path)
    options |= {"location": path, "camera": camera}
    blank = _native.allocate(CPU, width * height).view(0, "uint8", (height, width, 1))
    sample = _native.make_sample(blank, "GRAY8", (0, 1), 0)
    return get_lens(_elements.process(_options.make_element("cudalens", options), sample, options))

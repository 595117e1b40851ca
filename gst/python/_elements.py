# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the plugin's elements on single images, without a pipeline."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native, _options
from ._frames import has_format, make_sample
from ._pictures import Picture, is_planar
from ._places import Place

# A detector's scratch memory takes longer to allocate than to use, so the last ones are kept.
_idle: deque[tuple[object, object]] = deque(maxlen=2)
_idle_lock = threading.Lock()


def _to_levels(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    """Floats from 0 to 1 or to 255 keep their levels, and any other range is stretched."""
    if pixels.dtype == np.uint16:
        return (pixels >> 8).astype(np.uint8)
    values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    low, high = values.min(), values.max()
    if low >= 0 and high <= 255:
        low, high = 0, 1 if high <= 1 else 255
    return np.asarray(np.rint((values - low) * (255 / ((high - low) or 1))), np.uint8)


def to_device_sample(place: Place, name: str, image: Any, layout: str, order: str | None) -> object:
    picture = Picture(place, name, image, is_planar(layout), order)
    if picture.source is image:
        is_there = _native.describe_sample(image)[0] is not None
        return image if is_there else _native.import_sample(image)
    if not has_format(picture):
        pixels = place.download(picture.source)
        pixels = pixels.transpose(1, 2, 0) if picture.planar else pixels
        levels = pixels if pixels.dtype == np.uint8 else _to_levels(pixels)
        picture = Picture(place, name, levels, False, order)
    is_bgr = picture.is_bgr and picture.channels > 1
    return make_sample(place, picture, "BGRA"[: picture.channels] if is_bgr else None)


def make_element(place: Place, factory: str, options: Mapping[str, Any]) -> object:
    return _options.make_element(factory, {"cuda_device_id": max(place.address[0], 0), **options})


def process(element: object, sample: object, options: Mapping[str, Any]) -> object:
    try:
        return _native.process(element, sample)
    except ValueError as error:
        raise ValueError(_options.rename(str(error), options)) from None


def run_detector(place: Place, factory: str, sample: object, options: Mapping[str, Any]) -> object:
    texts = {k: _options.to_text(k, value) for k, value in options.items() if value is not None}
    key = place.address[0], factory, texts
    with _idle_lock:
        kept = next((entry for entry in _idle if entry[0] == key), None)
        if kept:
            _idle.remove(kept)
    element = kept[1] if kept else make_element(place, factory, texts)
    output = process(element, sample, options)
    # A mask's file may have changed by the next call.
    if "mask_location" not in texts:
        with _idle_lock:
            _idle.append((key, element))
    return output

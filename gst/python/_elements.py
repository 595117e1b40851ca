# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the plugin's elements on single images, without a pipeline."""

from __future__ import annotations

import math
import threading
from collections import deque
from collections.abc import Mapping
from typing import Any

from . import _native, _options
from ._frames import has_format, make_sample
from ._pictures import Picture, is_planar
from ._places import Place

# A detector's scratch memory takes longer to allocate than to use, so the last ones are kept.
_idle: deque[tuple[object, object]] = deque(maxlen=2)
_idle_lock = threading.Lock()


def _reduce_to_levels(place: Place, picture: Picture) -> _native.Array:
    shape = picture.height, picture.width, picture.channels
    levels = place.allocate(math.prod(shape)).view(0, "uint8", shape)
    _native.copy(place, (levels, False, False, None), picture.through(), True)
    return levels


def to_device_sample(place: Place, name: str, image: Any, layout: str, order: str | None) -> object:
    picture = Picture(place, name, image, is_planar(layout), order)
    if picture.source is image:
        is_there = _native.describe_sample(image)[0] is not None
        return image if is_there else _native.import_sample(image)
    if not has_format(picture):
        picture = Picture(place, name, _reduce_to_levels(place, picture), False, order)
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

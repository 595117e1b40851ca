# SPDX-License-Identifier: LGPL-2.1-or-later
"""Keywords as the elements' properties."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

import numpy as np

from . import _native
from ._places import to_numpy

MAX_SIZE = 16384

# Properties that mean something only in a pipeline, or that a function has an argument for.
_NOT_KEYWORDS = {
    *("name", "parent", "qos", "cuda-device-id", "width", "height"),
    *("use-meta", "on-lost", "post-messages", "mode", "rigid", "reference-location"),
}
SAMPLING = frozenset(("interpolation", "border_mode", "border_color", "fit", "video_direction"))
PLACEMENT = frozenset(("inverse", "clip", "visible_point"))
TENSOR = frozenset(("dtype", "layout", "channels", "mean", "std"))


def to_text(name: str, value: Any) -> str:
    """Writes a value as gst-launch-1.0 would take it."""
    if isinstance(value, str | os.PathLike):
        text = os.fsdecode(value)
        if "\0" in text:
            raise ValueError(f"{name} has a null character")
        return text
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if name == "dtype":
        return getattr(value, "__name__", str(value)).rpartition(".")[2]
    return ",".join(map(repr, to_numpy(name, value).ravel().tolist()))


@cache
def list_keywords(factory: str) -> frozenset[str]:
    names = set(_native.list_properties(_native.make_element(factory))) - _NOT_KEYWORDS
    return frozenset(name.replace("-", "_") for name in names)


def check_keywords(function: str, options: Mapping[str, Any], known: frozenset[str]) -> None:
    for name in options.keys() - known:
        raise TypeError(f"{function}() has no keyword {name!r}. It has {', '.join(sorted(known))}")


def make_element(factory: str, options: Mapping[str, Any]) -> object:
    element = _native.make_element(factory)
    for name, value in options.items():
        if value is None:
            continue
        text = os.fsencode(to_text(name, value))
        try:
            _native.set_property(element, name.replace("_", "-"), text)
        except ValueError as error:
            raise ValueError(rename(str(error), options)) from None
    return element


def rename(message: str, options: Mapping[str, Any]) -> str:
    """Replaces the property names in a message by the keywords."""
    for name in options:
        message = message.replace(name.replace("_", "-"), name)
    return message


@lru_cache(maxsize=256, typed=True)
def _parse(function: str, known: frozenset[str], **options: Any) -> bytes:
    check_keywords(function, options, known)
    if function == "warp":
        options.setdefault("video_direction", "identity")
    element = make_element("cudawarptensor", options)
    try:
        return _native.read_options(element)
    except ValueError as error:
        raise ValueError(rename(str(error), options)) from None


def parse(function: str, known: frozenset[str], options: dict[str, Any]) -> bytes:
    """Returns the options in the plugin's form. It turns the values in `options` into text."""
    for name, value in options.items():
        if value.__class__ not in (str, tuple) or name == "dtype":
            options[name] = value if value is None else to_text(name, value)
    try:
        return _parse(function, known, **options)
    except TypeError:
        # A tuple that holds lists or arrays cannot be the cache's key.
        texts = {name: to_text(name, value) for name, value in options.items() if value is not None}
    return _parse(function, known, **(options | texts))


def parse_size(size: Any) -> tuple[int, int]:
    try:
        width, height = map(operator.index, size)
    except (TypeError, ValueError):
        raise TypeError(f"size must be two whole numbers, (width, height), not {size!r}") from None
    if not (0 < width <= MAX_SIZE and 0 < height <= MAX_SIZE):
        raise ValueError(f"size must be from 1 to {MAX_SIZE} each way, not {size!r}")
    return width, height


def _write_quad(name: str, quad: Any) -> str | None:
    return None if quad is None else to_text(name, quad).encode(errors="replace").decode()


def parse_geometry(matrix: Any, src_quad: Any, dst_quad: Any) -> _native.Geometry:
    if matrix is None:
        return None, _write_quad("src_quad", src_quad), _write_quad("dst_quad", dst_quad)
    if src_quad is not None or dst_quad is not None:
        raise ValueError("Give matrix, or src_quad and dst_quad, but not both")
    numbers = np.asarray(to_numpy("matrix", matrix), np.float64)
    if numbers.shape not in ((3, 3), (9,)):
        if numbers.shape not in ((2, 3), (6,)):
            raise ValueError(f"matrix must have the shape (3, 3) or (2, 3), not {numbers.shape}")
        numbers = np.append(numbers, (0, 0, 1))
    return numbers.tobytes(), None, None

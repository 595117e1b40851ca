# SPDX-License-Identifier: LGPL-2.1-or-later
"""The fields of a meta as the extension takes them: a letter for the type, and the value."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_MAX_COUNT = 2**31 - 1

Field = tuple[str, Any]


def as_matrix(name: str, matrix: ArrayLike) -> NDArray[np.float64]:
    array = np.array(matrix, np.float64)
    if array.shape != (3, 3):
        raise ValueError(f"{name} must have the shape (3, 3), not {array.shape}")
    return array


def _check_count(count: int) -> int:
    if not 0 <= operator.index(count) <= _MAX_COUNT:
        raise ValueError(f"A count or size must be from 0 to {_MAX_COUNT}, not {count}")
    return int(count)


def gint(count: int) -> Field:
    return "i", _check_count(count)


def guint(count: int) -> Field:
    return "u", _check_count(count)


def boolean(flag: bool) -> Field:
    return "?", bool(flag)


def double(number: float) -> Field:
    return "d", float(number)


def fraction(numerator: int, denominator: int) -> Field:
    if not _check_count(numerator) or not _check_count(denominator):
        raise ValueError(f"A ratio must be positive, not {numerator}/{denominator}")
    return "/", (int(numerator), int(denominator))


def choice(name: str, text: str, choices: tuple[str, ...]) -> Field:
    if not isinstance(text, str) or text not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {text!r}")
    return "s", text


def doubles(numbers: NDArray[np.float64]) -> Field:
    """A GstValueArray of the numbers, row by row."""
    return "D", numbers.tobytes()


def buffer(array: NDArray[Any]) -> Field:
    """A GstBuffer with a copy of the array's bytes."""
    return "B", array.tobytes()


def read_matrix(numbers: bytes) -> NDArray[np.float64]:
    return np.frombuffer(numbers).reshape(3, 3).copy()

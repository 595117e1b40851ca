# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads and attaches the homography meta, and reads cudahomography's bus message."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _fields, _native

if TYPE_CHECKING:
    from gi.repository import Gst

ReferenceKind = Literal["previous", "earlier", "fixed", "stabilized"]

_META = "GstCudaVisionHomographyMeta"


@dataclass(frozen=True, eq=False)
class Homography:
    """The 3x3 `matrix` maps a frame to the reference. It is the identity unless `valid` is true.

    Attributes:
        cut: The frame is lost and begins a new shot. It is false if the frame shows too little to
            tell, or if the reference is not a previous or earlier frame. With None, which only
            set_homography() takes, every lost frame is a cut.
        reference_pixel_aspect_ratio: The numerator and the denominator, or None if not known.
        sequence: Counts frames from 1, or is 0. set_homography() does not attach it.
    """

    valid: bool
    matrix: NDArray[np.float64]
    matches: int
    inliers: int
    error: float
    reference_width: int
    reference_height: int
    uncertainty: float = 0.0
    coverage: float = 0.0
    cut: bool | None = None
    reference_kind: ReferenceKind = "previous"
    reference_pixel_aspect_ratio: tuple[int, int] | None = None
    sequence: int = 0


def get_homography(source: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo | Gst.Message) -> Homography:
    """Reads cudahomography's meta or its bus message, or raises MissingMetaError."""
    valid, matrix, figures, cut, kind, ratio, sequence, _ = _native.read_homography(source)
    return Homography(  # type: ignore[misc]
        bool(valid),
        _fields.read_matrix(matrix),
        *figures,
        cut=bool(cut),
        reference_kind=get_args(ReferenceKind)[kind],
        reference_pixel_aspect_ratio=ratio if ratio[1] else None,
        sequence=sequence,
    )


def get_inliers(source: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo) -> NDArray[np.bool_] | None:
    """Downloads a flag for each keypoint, which is true if it agrees with the homography.

    Returns None if the meta has no flags, as for a lost frame. Without the meta it raises
    MissingMetaError.
    """
    flags = _native.read_homography(source)[-1]
    return None if flags is None else np.frombuffer(_native.download(flags), np.uint8) != 0


def set_homography(
    target: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo,
    homography: Homography | ArrayLike | None,
    *,
    reference_size: tuple[int, int] | None = None,
    reference_kind: ReferenceKind | None = None,
) -> None:
    """Attaches a homography meta in place of any earlier one, or raises an exception.

    Args:
        target: A sample, a buffer that nothing else holds, or the `info` of a pad probe that is
            running. A sample's or a probe's buffer is replaced if it is not writable, which copies
            no pixels.
        homography: A 3x3 matrix from the frame to the reference, a Homography, or None for a frame
            that is lost.
        reference_size: Width and height. By default it is the Homography's, or else the frame's.
        reference_kind: What the reference is. By default it is the Homography's, or else
            "previous", which cudastabilize needs.
    """
    if not isinstance(homography, Homography):
        matrix = np.eye(3) if homography is None else _fields.as_matrix("The matrix", homography)
        homography = Homography(homography is not None, matrix, 0, 0, 0.0, 0, 0)
    if reference_size is None:
        reference_size = homography.reference_width, homography.reference_height
    width, height = reference_size
    if reference_kind is None:
        reference_kind = homography.reference_kind

    fields = {
        "valid": _fields.boolean(homography.valid),
        "matrix": _fields.doubles(_fields.as_matrix("The matrix", homography.matrix)),
        "matches": _fields.guint(homography.matches),
        "inliers": _fields.guint(homography.inliers),
        "error": _fields.double(homography.error),
        "uncertainty": _fields.double(homography.uncertainty),
        "coverage": _fields.double(homography.coverage),
        "reference-width": _fields.gint(width),
        "reference-height": _fields.gint(height),
        "reference-kind": _fields.choice("reference_kind", reference_kind, get_args(ReferenceKind)),
    }
    if homography.cut is not None:
        fields["cut"] = _fields.boolean(homography.cut)
    if ratio := homography.reference_pixel_aspect_ratio:
        fields["reference-pixel-aspect-ratio"] = _fields.fraction(*ratio)
    _native.attach_meta(target, _META, fields)

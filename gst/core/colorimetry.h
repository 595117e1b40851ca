/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the transfer function and the primaries of an output whose input is HDR or of wide gamut.
 *
 * If downstream names them, they are used. Otherwise the input's are kept, unless the final format
 * is 8-bit or RGB: displays, image files and 8-bit video are shown as SDR BT.709, whatever the caps
 * say. */
#pragma once

#include <gst/video/video.h>

gboolean gst_cuda_vision_colorimetry_is_hdr (const GstVideoColorimetry *colorimetry);

/* Whether it is HDR or has a wide gamut. */
gboolean gst_cuda_vision_colorimetry_exceeds_bt709 (const GstVideoColorimetry *colorimetry);

/* Returns the colorimetry for frames of `format` that are made from `in` and leave by `src`. It
 * queries the caps of that pad's peer. */
GstVideoColorimetry gst_cuda_vision_colorimetry_choose (
    const GstVideoInfo *in, const GstVideoFormatInfo *format, GstPad *src);

/* Whether the kernels leave the transfer function and the primaries as they are. */
gboolean gst_cuda_vision_colorimetry_is_kept (
    const GstVideoColorimetry *from, const GstVideoColorimetry *to);

/* Reads a structure's colorimetry, or the first of a list. FALSE if it has none. */
gboolean gst_cuda_vision_colorimetry_from_structure (
    GstVideoColorimetry *colorimetry, const GstStructure *structure);

/* Returns the usual range and matrix of `format` at the size of `in`, with the transfer function
 * and the primaries of `like`. */
GstVideoColorimetry gst_cuda_vision_colorimetry_for_format (
    const GstVideoInfo *in, const GstVideoFormatInfo *format, const GstVideoColorimetry *like);

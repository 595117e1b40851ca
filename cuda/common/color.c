/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <float.h>
#include <math.h>

#include "cuda/common/color.h"

#define ALPHA 3
#define BT601_KR 0.299
#define BT601_KB 0.114

/* Most HDR video is graded for this peak, so it stands in where a stream states none. */
#define USUAL_PEAK_NITS 1000

/* From linear RGB to BT.709's, derived from each standard's chromaticities. DCI-P3's white is
 * adapted to D65 by the Bradford transform. */
static const double to_bt709[][3][3] = {
  [CUV_PRIMARIES_BT709] = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } },
  [CUV_PRIMARIES_BT2020] = { { 1.660491, -0.587641, -0.07285 }, { -0.12455, 1.1329, -0.008349 },
      { -0.018151, -0.100579, 1.11873 } },
  [CUV_PRIMARIES_DISPLAY_P3] = { { 1.22494, -0.22494, 0 }, { -0.042057, 1.042057, 0 },
      { -0.019638, -0.078636, 1.098274 } },
  [CUV_PRIMARIES_DCI_P3] = { { 1.157516, -0.154962, -0.002554 }, { -0.0415, 1.045568, -0.004068 },
      { -0.01805, -0.078578, 1.096628 } },
  [CUV_PRIMARIES_ADOBE_RGB] = { { 1.398356, -0.398356, 0 }, { 0, 1, 0 },
      { 0, -0.042929, 1.042929 } },
};

typedef struct {
  double kr, kb;
} LumaWeights;

/* Gives the range of a channel: a stored value is `zero` + `span` * the normalised value.
 * Normalised Y, R, G, B and alpha lie in [0, 1], and U and V in [-0.5, 0.5]. */
static void
get_range (const CuvImage *image, int channel, double *zero, double *span)
{
  const double unit = 1 << (image->depth - 8);
  const bool chroma = image->model == CUV_MODEL_YUV && channel > 0 && channel != ALPHA;

  if (image->float_bytes) {
    *zero = 0;
    *span = channel == ALPHA ? CUV_FLOAT_ALPHA_SCALE : 1;
  } else if (image->full_range || channel == ALPHA) {
    *zero = chroma ? 128 * unit : 0;
    *span = 256 * unit - 1;
  } else {
    *zero = (chroma ? 128 : 16) * unit;
    *span = (chroma ? 224 : 219) * unit;
  }
}

static LumaWeights
get_luma_weights (const CuvImage *image)
{
  return image->kr > 0 && image->kb > 0 ? (LumaWeights){ image->kr, image->kb }
                                        : (LumaWeights){ BT601_KR, BT601_KB };
}

/* Converts one colour from the stored values of `from` to those of `to`, by way of normalised
 * RGB. */
static void
convert (const CuvImage *to, const CuvImage *from, const double *stored, double *result)
{
  double v[CUV_MAX_CHANNELS] = { 0, 0, 0, 1 }, zero, span;

  for (int c = 0; c < from->n_channels; c++) {
    get_range (from, c, &zero, &span);
    if (c != ALPHA || from->has_alpha || !to->has_alpha)
      v[c] = (stored[c] - zero) / span;
  }

  if (from->model != CUV_MODEL_RGB) {
    const LumaWeights k = get_luma_weights (from);
    const double y = v[0], r = y + 2 * (1 - k.kr) * v[2], b = y + 2 * (1 - k.kb) * v[1];
    v[0] = r;
    v[1] = (y - k.kr * r - k.kb * b) / (1 - k.kr - k.kb);
    v[2] = b;
  }
  if (to->model != CUV_MODEL_RGB) {
    /* Using the source's own weights makes the gray of a YUV image equal to its Y. */
    const LumaWeights k =
        get_luma_weights (to->model == CUV_MODEL_GRAY && from->model == CUV_MODEL_YUV ? from : to);
    const double r = v[0], b = v[2], y = k.kr * r + (1 - k.kr - k.kb) * v[1] + k.kb * b;
    v[0] = y;
    v[1] = (b - y) / (2 * (1 - k.kb));
    v[2] = (r - y) / (2 * (1 - k.kr));
  }

  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    get_range (to, c, &zero, &span);
    result[c] = c < to->n_channels ? zero + span * v[c] : 0;
  }
}

/* Removes the rounding error that terms leave when they cancel. */
static float
snap_to_zero (double value)
{
  return fabs (value) < 1e-9 ? 0 : (float) value;
}

void
cuv_color_matrix (const CuvImage *to, const CuvImage *from, CuvColorMatrix *matrix)
{
  double stored[CUV_MAX_CHANNELS] = { 0 }, offset[CUV_MAX_CHANNELS], column[CUV_MAX_CHANNELS];

  /* The conversion is affine, so converting zero gives the offsets, and converting each unit vector
   * gives a column. */
  convert (to, from, stored, offset);
  for (int k = 0; k < CUV_MAX_CHANNELS; k++) {
    stored[k] = 1;
    convert (to, from, stored, column);
    stored[k] = 0;
    for (int c = 0; c < CUV_MAX_CHANNELS; c++)
      matrix->m[c][k] = snap_to_zero (column[c] - offset[c]);
    matrix->m[k][CUV_MAX_CHANNELS] = snap_to_zero (offset[k]);
  }
}

static bool
have_same_colors (const CuvImage *a, const CuvImage *b)
{
  return a->model == b->model && a->n_channels == b->n_channels && a->has_alpha == b->has_alpha
      && a->full_range == b->full_range && a->depth == b->depth && a->kr == b->kr && a->kb == b->kb
      && a->float_bytes == b->float_bytes;
}

const CuvColorMatrix *
cuv_color_cache_get (CuvColorCache *cache, const CuvImage *to, const CuvImage *from)
{
  if (!have_same_colors (&cache->to, to) || !have_same_colors (&cache->from, from)) {
    *cache = (CuvColorCache){ *to, *from };
    cuv_color_matrix (to, from, &cache->matrix);
  }
  return &cache->matrix;
}

static float
get_peak_nits (const CuvImage *image, float of_pq)
{
  return image->transfer == CUV_TRANSFER_PQ ? of_pq
      : image->transfer == CUV_TRANSFER_HLG ? CUV_HLG_NITS
                                            : CUV_WHITE_NITS;
}

/* Replaces a polynomial's values at `nodes` by its coefficients, by Newton's divided differences.
 */
static void
interpolate (const double *nodes, double *values, int count)
{
  for (int order = 1; order < count; order++) {
    for (int i = count - 1; i >= order; i--)
      values[i] = (values[i] - values[i - 1]) / (nodes[i] - nodes[i - order]);
  }
  for (int order = count - 2; order >= 0; order--) {
    for (int i = order; i < count - 1; i++)
      values[i] -= nodes[order] * values[i + 1];
  }
}

/* The Hermite spline of ITU-R BT.2390, section 5.4.1, without a lift of the blacks. It leaves the
 * knee with a slope of 1, and reaches the output's peak with a slope of 0. Its light is
 * interpolated at Chebyshev nodes, which saves each sample a conversion from PQ. They are moved
 * towards the knee, where the curve bends most. */
static void
set_tone_curve (CuvLightCurve *curve, float from_nits, float to_nits)
{
  const float from = cuv_pq_from_light (from_nits / CUV_WHITE_NITS),
              to = cuv_pq_from_light (to_nits / CUV_WHITE_NITS);
  const float knee = 1.5f * to - 0.5f * from, width = from - knee, rise = to - knee;
  double nodes[CUV_SHOULDER_TERMS], light[CUV_SHOULDER_TERMS];

  curve->shoulder[0] = FLT_MAX;
  if (from_nits <= to_nits)
    return;
  curve->per_signal = 1 / width;
  curve->at_black = -knee / width;
  for (int i = 0; i < CUV_SHOULDER_TERMS; i++) {
    const double t = nodes[i] = pow ((1 - cos (M_PI * i / (CUV_SHOULDER_TERMS - 1))) / 2, 1.3);

    light[i] = cuv_pq_to_light (
        (float) ((((width - 2 * rise) * t + (3 * rise - 2 * width)) * t + width) * t + knee));
  }
  interpolate (nodes, light, CUV_SHOULDER_TERMS);
  for (int i = 0; i < CUV_SHOULDER_TERMS; i++)
    curve->shoulder[i] = (float) light[i];
}

/* Solves to_bt709[to] * gamut = to_bt709[from] by Cramer's rule. */
static void
set_gamut (CuvLightCurve *curve, const double to[3][3], const double from[3][3])
{
  for (int row = 0; row < 3; row++) {
    const int a = (row + 1) % 3, b = (row + 2) % 3;
    double cofactor[3], determinant = 0;

    for (int k = 0; k < 3; k++) {
      cofactor[k] =
          to[(k + 1) % 3][a] * to[(k + 2) % 3][b] - to[(k + 1) % 3][b] * to[(k + 2) % 3][a];
      determinant += cofactor[k] * to[k][row];
    }
    for (int c = 0; c < 3; c++)
      curve->gamut[row][c] =
          (float) ((cofactor[0] * from[0][c] + cofactor[1] * from[1][c] + cofactor[2] * from[2][c])
              / determinant);
  }
}

void
cuv_color_curve (
    const CuvImage *to, const CuvImage *from, CuvLightCurve *curve, CuvColorMatrix *matrix)
{
  const CuvImage rgb = { .model = CUV_MODEL_RGB,
    .n_channels = from->has_alpha ? 4 : 3,
    .has_alpha = from->has_alpha,
    .full_range = true,
    .depth = from->depth };
  const float white = (float) ((1 << from->depth) - 1);

  *curve = (CuvLightCurve){ .from = from->transfer, .to = to->transfer };
  cuv_color_matrix (&rgb, from, matrix);
  for (int c = 0; c < 3; c++) {
    for (int k = 0; k < 4; k++)
      curve->to_rgb[c][k] = matrix->m[c][k < 3 ? k : CUV_MAX_CHANNELS] / white;
  }
  set_tone_curve (curve, get_peak_nits (from, from->peak_nits ? from->peak_nits : USUAL_PEAK_NITS),
      get_peak_nits (to, 10000));
  set_gamut (curve, to_bt709[to->primaries], to_bt709[from->primaries]);

  cuv_color_matrix (to, &rgb, matrix);
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    for (int k = 0; k < 3; k++)
      matrix->m[c][k] *= white;
  }
}

void
cuv_color_from_argb (const CuvImage *image, uint32_t argb, float value[CUV_MAX_CHANNELS])
{
  static const CuvImage rgba = {
    .model = CUV_MODEL_RGB, .n_channels = 4, .has_alpha = true, .full_range = true, .depth = 8
  };
  double stored[] = { argb >> 16 & 0xff, argb >> 8 & 0xff, argb & 0xff, argb >> 24 };
  double result[CUV_MAX_CHANNELS];

  if (cuv_color_needs_curve (image, &rgba) && argb << 8 != 0) {
    float signals[3] = { (float) stored[0], (float) stored[1], (float) stored[2] };
    CuvLightCurve curve;
    CuvColorMatrix unused;

    cuv_color_curve (image, &rgba, &curve, &unused);
    cuv_light_convert (&curve, signals);
    for (int c = 0; c < 3; c++)
      stored[c] = 255 * signals[c];
  }
  convert (image, &rgba, stored, result);
  for (int c = 0; c < CUV_MAX_CHANNELS; c++)
    value[c] = (float) result[c];
}

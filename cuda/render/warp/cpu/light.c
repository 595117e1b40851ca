/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/warp/cpu/light.h"

#include "cuda/common/vectorised.h"

CUV_INLINE void
convert_as (const CuvLightCurve *restrict curve, CuvTransfer from, CuvTransfer to,
    CuvRunFloats *restrict values)
{
  CUV_FOR_RUN (i) {
    float sample[3] = { values[0].at[i], values[1].at[i], values[2].at[i] };

    cuv_light_convert_as (curve, from, to, sample);
    CUV_UNROLL_EVERYWHERE
    for (int c = 0; c < 3; c++)
      values[c].at[i] = sample[c];
  }
}

CUV_INLINE void
convert_from (const CuvLightCurve *curve, CuvTransfer from, CuvRunFloats *values)
{
  if (curve->to == CUV_TRANSFER_SDR)
    convert_as (curve, from, CUV_TRANSFER_SDR, values);
  else if (curve->to == CUV_TRANSFER_PQ)
    convert_as (curve, from, CUV_TRANSFER_PQ, values);
  else
    convert_as (curve, from, CUV_TRANSFER_HLG, values);
}

/* With constant transfer functions, each loop has no branch. */
static CUV_VECTORISED void
convert (const CuvLightCurve *restrict curve, CuvRunFloats *restrict values)
{
  if (curve->from == CUV_TRANSFER_SDR)
    convert_from (curve, CUV_TRANSFER_SDR, values);
  else if (curve->from == CUV_TRANSFER_PQ)
    convert_from (curve, CUV_TRANSFER_PQ, values);
  else
    convert_from (curve, CUV_TRANSFER_HLG, values);
}

unsigned
cuv_run_convert_light (
    const CuvLightCurve *curve, unsigned reads, CuvRunFloats values[CUV_MAX_CHANNELS])
{
  for (int c = 0; c < CUV_ALPHA; c++) {
    if (!(reads >> c & 1))
      values[c] = (CuvRunFloats){ 0 };
  }
  convert (curve, values);
  return reads | ((1u << CUV_ALPHA) - 1);
}

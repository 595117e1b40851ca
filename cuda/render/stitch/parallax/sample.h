/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a join's two cameras into its window, before any alignment. */
#pragma once

#include "cuda/render/stitch/parallax/smooth.h"
#include "cuda/render/stitch/square.h"

typedef struct {
  const CuvJoin *joins;
  const CuvCameraGeometry *cameras;
  CuvVignetting vignetting;
  /* If above 0, the disparities also follow their targets for that long. It saves a launch for the
   * frames that make no new ones. */
  float seconds;
  CuvStitchSource sources[CUV_MAX_CAMERAS]; /* their matrices give RGB from 0 to 255 */
} CuvJoinSampleArgs;

/* Luma is (R + 2 G + B) / 4, and chroma is R - G and B - G. */
CUV_INLINE void
cuv_strip_get_rgb (float luma, CuvSpot chroma, float *rgb)
{
  rgb[1] = luma - (chroma.x + chroma.y) / 4;
  rgb[0] = rgb[1] + chroma.x;
  rgb[2] = rgb[1] + chroma.y;
}

/* A thread reads one sample. The rows of blocks go through both cameras of each join. */
CUV_STEP void
cuv_join_sample (const void *data, int block, int picture)
{
  const CuvJoinSampleArgs *args = (const CuvJoinSampleArgs *) data;
  const CuvJoin *join = &args->joins[picture / 2];
  const int which = picture % 2;
  const CuvStitchSource *source = &args->sources[join->camera[which]];
  const CuvCameraGeometry *camera = &args->cameras[join->camera[which]];

  CUV_FOR_THREADS (thread, CUV_TEAM_THREADS) {
    const int index = block * CUV_TEAM_THREADS + thread;
    const int y = index / join->window_width, x = index % join->window_width;

    if (args->seconds > 0 && which == 0 && index < cuv_grid_count_nodes (join->patch_grid)) {
      join->disparities[index] =
          cuv_disparity_follow (join->disparities[index], join->targets[index], args->seconds);
    }
    if (y >= join->size.height)
      continue;

    const CuvSpot at = { (float) x, (float) y }, spot = cuv_join_locate (join, which, at);
    float color[4] = { 0, 0, 0, 0 };

    if (cuv_source_shows_square (source, camera, spot, join->side[which]))
      cuv_source_read_square (source, false, spot, join->side[which], color);

    const float gain = cuv_camera_get_gain (camera, args->vignetting, spot);
    const float luma = gain * cuv_limit ((color[0] + 2 * color[1] + color[2]) / 4, 0, 1024);
    const CuvSpot chroma = { gain * (color[0] - color[1]), gain * (color[2] - color[1]) };

    join->picture[which].luma[index] = color[CUV_ALPHA] > 254 ? luma : -1;
    join->picture[which].chroma[index] = chroma;
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows one patch of the reference into the frame at one level of their pyramids, by Lucas-Kanade
 * iterations (Lucas and Kanade, 1981) on its shift. Gain and bias are projected out of the
 * gradients, as in Hager and Belhumeur (1998). One team (team.h) does it.
 *
 * align/patch.h searches a window instead, and so copes with changes of lighting and a poor start.
 * This does a tenth of the work, and suits two frames of one camera. The constants were chosen by
 * hand, and tests/kernels/flow.c tests them on known motions. */
#pragma once

#include "cuda/motion/align/peak.h"
#include "cuda/motion/flow/args.h"

/* The window holds the frame for shifts from 0 to CUV_TRACK_RANGE samples, in both directions. A
 * patch that leaves it gets a new one, up to CUV_TRACK_WINDOWS in all. */
#define CUV_TRACK_RANGE 4
#define CUV_TRACK_WINDOW (CUV_PATCH_SIZE + CUV_TRACK_RANGE)
#define CUV_TRACK_WINDOWS 3
#define CUV_TRACK_STEPS 6 /* in each window */

#define CUV_TRACK_RIM_SIZE (CUV_PATCH_SIZE + 2)

/* The share of a patch's samples that must be present in both images. */
#define CUV_TRACK_MIN_PRESENT 0.3f

/* The team's shared memory. Samples are 8-bit levels, or negative if they are absent. */
typedef struct __attribute__ ((aligned (16))) {
  float present[CUV_PATCH_SAMPLES]; /* 1 or 0; the next three are 0 where this is */
  float value[CUV_PATCH_SAMPLES];   /* without its mean, and with a norm of 1 */
  float dx[CUV_PATCH_SAMPLES], dy[CUV_PATCH_SAMPLES];
  float reference[CUV_TRACK_RIM_SIZE][CUV_TRACK_RIM_SIZE];
  float window[CUV_TRACK_WINDOW][CUV_TRACK_WINDOW];
} CuvTrackMemory;

/* A patch at one level. Lengths are in that level's samples, unless they say otherwise. */
typedef struct {
  float scale;                    /* pixels in a sample */
  int left, top;                  /* the patch's first sample, in the frame before any shift */
  int min_x, min_y, max_x, max_y; /* the samples that may be read: those within the bars */
  float present;                  /* the number of samples that both images have */
  float contrast, gain;           /* mean gradient magnitude; the frame's contrast over that */
  float norm;                     /* of the reference's samples, without their mean */
  CuvPatchPoint centroid;         /* of the gradient energy, in pixels */
  CuvPatchPeak peak;              /* its `fraction` holds the whole shift */
  bool has_converged;
} CuvTrack;

/* Visits a patch's samples, a lane at a time. */
#define CUV_FOR_PATCH_SAMPLES(group, lane)            \
  CUV_TEAM_FOR (group, CUV_PATCH_SAMPLES / CUV_LANES) \
    CUV_FOR_LANES (lane)
#define CUV_SAMPLE_INDEX(group, lane) ((group) *CUV_LANES + (lane))
#define CUV_SAMPLE_ROW(group) ((group) / (CUV_PATCH_SIZE / CUV_LANES))
#define CUV_SAMPLE_COLUMN(group, lane) ((group) % (CUV_PATCH_SIZE / CUV_LANES) * CUV_LANES + (lane))

CUV_INLINE float
cuv_track_to_pixels (const CuvTrack *track, float position)
{
  return (position + 0.5f) * track->scale - 0.5f;
}

CUV_INLINE float
cuv_track_from_pixels (const CuvTrack *track, float position)
{
  return (position + 0.5f) / track->scale - 0.5f;
}

CUV_INLINE float
cuv_track_convert_sample (int sample)
{
  return (float) (sample == CUV_LEVEL_VOID ? -256 : sample) * (1.0f / 256);
}

/* Copies a square of `size` samples of a level. */
CUV_INLINE void
cuv_track_copy (const CuvTrack *track, CuvLevel level, int left, int top, int size, float *square)
{
  if (CUV_LANES > 1 && left >= track->min_x && top >= track->min_y
      && left + size <= track->max_x + 1 && top + size <= track->max_y + 1) {
    CUV_TEAM_FOR (y, size) {
      const uint16_t *row = level.data + ((top + y) * level.width + left);

      /* The last group overlaps the one before, if the lanes do not divide the size. */
      for (int x = 0; x < size; x += CUV_LANES) {
        const int first = cuv_clamp (x, 0, size - CUV_LANES);

        CUV_FOR_LANES (lane)
          square[y * size + first + lane] = cuv_track_convert_sample (row[first + lane]);
      }
    }
    return;
  }
  CUV_TEAM_FOR (i, size * size) {
    const int x = left + i % size, y = top + i / size;

    square[i] = x >= track->min_x && x <= track->max_x && y >= track->min_y && y <= track->max_y
        ? cuv_track_convert_sample (level.data[y * level.width + x])
        : -1;
  }
}

/* Reads the reference's patch, warped into the frame by the start motion. */
CUV_INLINE void
cuv_track_read_reference (
    const CuvFlowArgs *args, const CuvTrack *track, CuvLevel level, CuvTrackMemory *memory)
{
  const int size = CUV_TRACK_RIM_SIZE;

  if (args->starts_at_rest) {
    cuv_track_copy (
        track, level, track->left - 1, track->top - 1, size, (float *) memory->reference);
    return;
  }
  CUV_TEAM_FOR (i, size * size) {
    const int column = i % size, row = i / size;
    const CuvProjected p = cuv_point_project (args->start,
        cuv_track_to_pixels (track, (float) (track->left - 1 + column)),
        cuv_track_to_pixels (track, (float) (track->top - 1 + row)));
    const float x = cuv_track_from_pixels (track, p.x), y = cuv_track_from_pixels (track, p.y);
    const bool is_inside = x >= (float) track->min_x && x <= (float) track->max_x
        && y >= (float) track->min_y && y <= (float) track->max_y;
    const float value = is_inside ? cuv_level_read (&level, x, y) : -1;

    memory->reference[row][column] = value >= 0 ? value : -1;
  }
}

/* Finds the samples that are present at every shift in the window, and their gradients. Sets the
 * track's `present`, `contrast`, `norm`, `centroid` and structure. */
CUV_INLINE void
cuv_track_prepare (CuvTrack *track, CuvTrackMemory *memory)
{
  enum { N, A, X, Y, AA, AX, AY, XX, XY, YY, MAGNITUDE, COLUMN, ROW, SUMS };
  /* Centring the intensities reduces the rounding error of their squares. */
  const float middle = memory->reference[CUV_TRACK_RIM_SIZE / 2][CUV_TRACK_RIM_SIZE / 2];
  float lanes[SUMS][CUV_LANES] = { { 0 } }, s[SUMS];

  CUV_FOR_PATCH_SAMPLES (group, lane) {
    const int x = CUV_SAMPLE_COLUMN (group, lane), y = CUV_SAMPLE_ROW (group);
    const int i = CUV_SAMPLE_INDEX (group, lane), far = CUV_TRACK_RANGE;
    const float left = memory->reference[y + 1][x], right = memory->reference[y + 1][x + 2];
    const float above = memory->reference[y][x + 1], below = memory->reference[y + 2][x + 1];
    const float centre = memory->reference[y + 1][x + 1];
    const int signs = cuv_float_bits (left) | cuv_float_bits (right) | cuv_float_bits (above)
        | cuv_float_bits (below) | cuv_float_bits (centre) | cuv_float_bits (memory->window[y][x])
        | cuv_float_bits (memory->window[y][x + far]) | cuv_float_bits (memory->window[y + far][x])
        | cuv_float_bits (memory->window[y + far][x + far]);
    const float present = (float) (1 + (signs >> 31));
    const float a = present * (centre - middle);
    const float dx = present * (right - left) / 2, dy = present * (below - above) / 2;

    memory->present[i] = present;
    memory->value[i] = a;
    memory->dx[i] = dx;
    memory->dy[i] = dy;
    lanes[N][lane] += present;
    lanes[A][lane] += a;
    lanes[X][lane] += dx;
    lanes[Y][lane] += dy;
    lanes[AA][lane] += a * a;
    lanes[AX][lane] += a * dx;
    lanes[AY][lane] += a * dy;
    lanes[XX][lane] += dx * dx;
    lanes[XY][lane] += dx * dy;
    lanes[YY][lane] += dy * dy;
    lanes[MAGNITUDE][lane] += fabsf (dx) + fabsf (dy);
    lanes[COLUMN][lane] += (dx * dx + dy * dy) * (float) x;
    lanes[ROW][lane] += (dx * dx + dy * dy) * (float) y;
  }
  cuv_team_sum_lanes (lanes, SUMS, s);

  const float mean = s[A] / s[N], mean_x = s[X] / s[N], mean_y = s[Y] / s[N];
  const float aa = s[AA] - s[A] * mean, ax = s[AX] - s[X] * mean, ay = s[AY] - s[Y] * mean;
  const float slope_x = ax / aa, slope_y = ay / aa, scale = 1 / sqrtf (aa);
  const float xy = (s[XY] - s[X] * mean_y - ax * slope_y) / aa;
  const CuvJacobian tensor = { (s[XX] - s[X] * mean_x - ax * slope_x) / aa, xy, xy,
    (s[YY] - s[Y] * mean_y - ay * slope_y) / aa };

  CUV_FOR_PATCH_SAMPLES (group, lane) {
    const int i = CUV_SAMPLE_INDEX (group, lane);
    const float unit = memory->present[i] * scale, a = memory->value[i] - mean;

    memory->value[i] = unit * a;
    memory->dx[i] = unit * (memory->dx[i] - mean_x - slope_x * a);
    memory->dy[i] = unit * (memory->dy[i] - mean_y - slope_y * a);
  }

  track->present = s[N];
  /* Over all directions, |dx| + |dy| is 4 / pi times the magnitude. */
  track->contrast = 0.785f * s[MAGNITUDE] / s[N];
  track->norm = aa * scale;
  track->centroid.x =
      cuv_track_to_pixels (track, (float) track->left + s[COLUMN] / (s[XX] + s[YY]));
  track->centroid.y = cuv_track_to_pixels (track, (float) track->top + s[ROW] / (s[XX] + s[YY]));
  track->peak.structure = cuv_jacobian_get_ellipse (tensor);
  track->peak.structure.minor = fmaxf (track->peak.structure.minor, 0);
}

/* Compares the patch with the window at an offset within its range. Sets the track's correlation
 * and gain, and returns the right side of the Lucas-Kanade equations. */
CUV_INLINE CuvPatchPoint
cuv_track_compare (CuvTrack *track, const CuvTrackMemory *memory, CuvPatchPoint offset)
{
  enum { B, BB, AB, XB, YB, SUMS };
  const int left = (int) offset.x, top = (int) offset.y;
  const float across = offset.x - (float) left, down = offset.y - (float) top;
  const float middle = memory->window[CUV_TRACK_WINDOW / 2][CUV_TRACK_WINDOW / 2];
  float lanes[SUMS][CUV_LANES] = { { 0 } }, s[SUMS];

  CUV_FOR_PATCH_SAMPLES (group, lane) {
    const int x = left + CUV_SAMPLE_COLUMN (group, lane), y = top + CUV_SAMPLE_ROW (group);
    const int i = CUV_SAMPLE_INDEX (group, lane);
    const float *first = memory->window[y], *second = memory->window[y + 1];
    const float upper = first[x] + (first[x + 1] - first[x]) * across;
    const float lower = second[x] + (second[x + 1] - second[x]) * across;
    const float b = memory->present[i] * (upper + (lower - upper) * down - middle);

    lanes[B][lane] += b;
    lanes[BB][lane] += b * b;
    lanes[AB][lane] += b * memory->value[i];
    lanes[XB][lane] += b * memory->dx[i];
    lanes[YB][lane] += b * memory->dy[i];
  }
  cuv_team_sum_lanes (lanes, SUMS, s);

  const float norm = sqrtf (fmaxf (s[BB] - s[B] * s[B] / track->present, 1e-6f));
  const CuvPatchPoint difference = { s[XB] / norm, s[YB] / norm };

  track->peak.correlation = s[AB] / norm;
  track->gain = norm / track->norm;
  return difference;
}

CUV_INLINE bool
cuv_track_is_present (const CuvTrack *track)
{
  return track->present >= CUV_TRACK_MIN_PRESENT * CUV_PATCH_SAMPLES;
}

/* Iterates in a new window around the track's shift, until a step is shorter than `tolerance`.
 * Returns whether it has left that window. */
CUV_INLINE bool
cuv_track_iterate (CuvTrack *track, CuvLevel frame, float tolerance, CuvTrackMemory *memory)
{
  CuvPatchPoint *shift = &track->peak.fraction;
  const int left = cuv_round (shift->x) - CUV_TRACK_RANGE / 2;
  const int top = cuv_round (shift->y) - CUV_TRACK_RANGE / 2;

  cuv_track_copy (track, frame, track->left + left, track->top + top, CUV_TRACK_WINDOW,
      (float *) memory->window);
  cuv_team_barrier ();
  cuv_track_prepare (track, memory);
  track->peak.correlation = track->gain = 0;
  if (!cuv_track_is_present (track) || !(track->contrast >= CUV_PATCH_FAINT)
      || !(track->peak.structure.major > 1e-6f))
    return false;

  const CuvJacobian inverse = cuv_patch_invert_structure (track->peak.structure);

  for (int step = 0; step < CUV_TRACK_STEPS && !track->has_converged; step++) {
    const CuvPatchPoint offset = { shift->x - (float) left, shift->y - (float) top };

    if (!(offset.x >= 0 && offset.x < CUV_TRACK_RANGE && offset.y >= 0
            && offset.y < CUV_TRACK_RANGE))
      return true;

    const CuvPatchPoint d = cuv_track_compare (track, memory, offset);
    const float x = inverse.xx * d.x + inverse.xy * d.y, y = inverse.yx * d.x + inverse.yy * d.y;
    const float limit = CUV_TRACK_RANGE / 2.0f;

    shift->x -= fminf (fmaxf (x, -limit), limit);
    shift->y -= fminf (fmaxf (y, -limit), limit);
    /* Along an edge the shift means nothing, so a step counts by how much it changes the picture.
     */
    track->has_converged = x * d.x + y * d.y < tolerance * tolerance * track->peak.structure.major;
  }
  return false;
}

/* Follows the patch around `centre` from `shift`, both in pixels of the first level. */
CUV_INLINE CuvTrack
cuv_track_patch (const CuvFlowArgs *args, CuvBars bars, int level, CuvPatchPoint centre,
    CuvPatchPoint shift, float tolerance, CuvTrackMemory *memory)
{
  const CuvLevel frame = args->frame.level[level];
  CuvTrack track = { (float) (1 << level) };

  /* The filters of a pyramid spread a bar's edge over two samples. */
  const float per_pixel = 1 / track.scale, spread = 2.99f;

  track.min_x = bars.left > 0 ? (int) (bars.left * per_pixel + spread) : 0;
  track.min_y = bars.top > 0 ? (int) (bars.top * per_pixel + spread) : 0;
  track.max_x = frame.width - 1 - (bars.right > 0 ? (int) (bars.right * per_pixel + spread) : 0);
  track.max_y = frame.height - 1 - (bars.bottom > 0 ? (int) (bars.bottom * per_pixel + spread) : 0);
  track.left = cuv_round (cuv_track_from_pixels (&track, centre.x)) - CUV_PATCH_SIZE / 2;
  track.top = cuv_round (cuv_track_from_pixels (&track, centre.y)) - CUV_PATCH_SIZE / 2;
  track.peak.fraction.x = shift.x * per_pixel;
  track.peak.fraction.y = shift.y * per_pixel;

  cuv_track_read_reference (args, &track, args->reference.level[level], memory);
  for (int i = 0; i < CUV_TRACK_WINDOWS && cuv_track_iterate (&track, frame, tolerance, memory);)
    i++;
  return track;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Simulated cameras for the stitcher's tests. They film a known scene, and their frames are
 * stitched on each back end. Any failure ends the program. */
#pragma once

#include "cuda/render/stitch/stitch.h"
#include "tests/kernels/sides.h"

typedef struct {
  GstVideoFormat format;
  CuvSize size;
  CuvMatrix map;           /* from the output to the frame */
  double gain[3];          /* 0 stands for 1 */
  double falloff;          /* in stops, in the corners */
  double flat;             /* the level of a camera that films no scene, or 0 */
  CuvRect hidden;          /* is masked, and shows white */
  gboolean hides_by_alpha; /* that part is transparent instead of masked */
} Camera;

/* One stitcher for each back end. Without a GPU, only the first is used. */
typedef struct {
  CuvStitcher *stitcher[2];
  CuvStitchParams params;
  Camera cameras[CUV_MAX_CAMERAS];
  GstVideoFormat format;
  CuvSize size;

  /* The last result of the last back end. */
  guint8 *bytes;
  CuvImage result;
} Studio;

/* CPU, or GPU if both back ends run. Set it before the first studio is made. */
extern int last_side;

Studio studio_new (GstVideoFormat format, CuvSize size, CuvBlend blend);
void studio_clear (Studio *studio);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Studio, studio_clear)

void add_camera (Studio *studio, int index, Camera camera);

/* A camera whose first pixel lies at (x, y) of the output. */
Camera shifted (GstVideoFormat format, int width, int height, double x, double y);

/* The back ends may differ by a level or two of rounding, and at a few pixels on a picture's edge
 * or on a hard seam. */
void render (Studio *studio, int n_frames);

/* The largest difference from the scene, with these gains, within a rectangle of the output. */
double measure_error (const Studio *studio, CuvBounds within, const double *gains);

#define FOR_EACH_SAMPLE(image, c, x, y)                        \
  for (int (c) = 0; (c) < (image)->n_channels; (c)++)          \
    for (int (y) = 0; (y) < (image)->channel[c].height; (y)++) \
      for (int (x) = 0; (x) < (image)->channel[c].width; (x)++)

/* In levels of 8 bits. */
double read_sample (const CuvImage *image, int c, int x, int y);

CuvPoint locate_sample (const CuvChannel *channel, int x, int y);

/* The picture's image, over a copy of its bytes. */
CuvImage view_on_host (const Picture *picture, guint8 *bytes);

/* Every byte is set, since the padding of the rows is downloaded too. */
Picture *new_output_picture (CuvStream *stream, GstVideoFormat format, CuvSize size);
void assert_padding_is_untouched (const Picture *picture, const guint8 *bytes);

/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/kernels/warp-compare.h"

#include <math.h>
#include <string.h>

#include "cuda/common/sample.h"
#include "cuda/render/warp/plain.h"
#include "cuda/render/warp/plan.h"

/* A colour is divided by its alpha, so below this it shows the error of the position, magnified. */
#define LEAST_ALPHA 128

enum { PLAIN, TESTED };

CuvStream *tested_stream;

/* A float output is laid over a packed picture that has room for it. */
static CuvImage
get_output (const Picture *picture, const Case *self)
{
  const int bytes = self->params.store.type == CUV_STORE_FLOAT32 ? 4 : 2;
  CuvImage image = picture->image;

  image.transfer = self->transfer[1];
  image.primaries = self->primaries[1];
  if (self->params.store.type == CUV_STORE_LEVELS)
    return image;
  image.width = self->dst.width;
  for (int c = 0; c < image.n_channels; c++) {
    image.channel[c].width = image.width;
    image.channel[c].data = picture->image.channel[0].data + (gsize) c * bytes;
    image.channel[c].step = 3 * bytes;
  }
  return image;
}

/* In levels. The floats of these tests lie between 1 and 2. */
static double
read_sample (const guint8 *at, const CuvImage *image, CuvStoreType type)
{
  if (type == CUV_STORE_FLOAT32)
    return (GST_READ_FLOAT_LE (at) - 1) * 256.0;
  if (type == CUV_STORE_FLOAT16)
    return (GST_READ_UINT16_LE (at) - 0x3c00) / 4.0;
  return image->depth > 8 ? GST_READ_UINT16_LE (at) >> image->shift : *at;
}

/* The share of samples that differ by more than `tolerance`. All other bytes must be the noise. */
static double
share_that_differs (const Case *self, const Picture *picture, guint8 **result, const guint8 *noise,
    double tolerance)
{
  const CuvImage image = get_output (picture, self);
  const CuvStoreType type = self->params.store.type;
  const guint8 *start = cuv_block_get_data (picture->block);
  const gsize bytes = type == CUV_STORE_FLOAT32      ? 4
      : type == CUV_STORE_FLOAT16 || image.depth > 8 ? 2
                                                     : 1;
  int wrong = 0, total = 0;

  for (int c = 0; c < image.n_channels; c++) {
    const CuvChannel *channel = &image.channel[c];
    const gboolean in_pairs = bytes == 1 && c == 0 && channel->step == 2;

    for (int y = 0; y < channel->height; y++) {
      for (int x = 0; x < channel->width + (in_pairs && channel->width % 2); x++, total++) {
        const gsize offset = (gsize) y * channel->pitch + (gsize) x * channel->step,
                    at = channel->data - start + offset;

        if (!image.has_alpha || c == 3
            || result[PLAIN][image.channel[3].data - start + offset] >= LEAST_ALPHA)
          wrong += !(fabs (read_sample (result[PLAIN] + at, &image, type)
                         - read_sample (result[TESTED] + at, &image, type))
              <= tolerance);
        memcpy (result[PLAIN] + at, noise + at, bytes);
        memcpy (result[TESTED] + at, noise + at, bytes);
      }
    }
  }
  g_assert_true (memcmp (result[PLAIN], noise, picture->info.size) == 0);
  g_assert_true (memcmp (result[TESTED], noise, picture->info.size) == 0);
  return (double) wrong / total;
}

/* Waves whose slope is at most 5 levels of 8 bits in a pixel. Alpha stays high. */
static void
draw_waves (const Picture *picture, guint8 *bytes)
{
  const CuvImage *image = &picture->image;

  for (int c = 0; c < image->n_channels; c++) {
    const CuvChannel *channel = &image->channel[c];

    for (int i = 0; i < channel->width * channel->height; i++) {
      const int x = i % channel->width, y = i / channel->width;
      const double phase =
          0.05 * (x << channel->sub_x) + (c % 2 ? 0.06 : -0.06) * (y << channel->sub_y);
      const int level = (int) ldexp ((c == 3 ? 190 : 128) + 40 * sin (phase + c), image->depth - 8);
      guint8 *at =
          bytes + (cuv_sample_address (channel, x, y) - cuv_block_get_data (picture->block));

      if (image->depth > 8)
        GST_WRITE_UINT16_LE (at, level << image->shift);
      else
        *at = (guint8) level;
    }
  }
}

static gboolean
warp_plainly (CuvStream *stream, const CuvImage *dst, const CuvImage *src,
    const CuvWarpParams *params, CuvBlock **scratch, GError **error)
{
  CuvWarpGeneralArgs args = { .dst = *dst, .sampler.image = *src };

  cuv_warp_plan (&args, params);
  return cuv_warp_make_reduced_copies (
             stream, &args.sampler, cuv_warp_choose_filter (&args), scratch, error)
      && cuv_warp_plainly (stream, &args, error);
}

void
warp_compare (const Case *self, GRand *random, int seed, double tolerance, double allowed)
{
  static const int alignments[] = { 4, 16, CUV_ALIGNMENT, CUV_ALIGNMENT, CUV_ALIGNMENT };
  const int src_alignment = PICK (random, alignments), dst_alignment = PICK (random, alignments);
  const int widening = self->params.store.type == CUV_STORE_LEVELS ? 1 : 4;
  g_autofree guint8 *input = NULL;
  g_autofree guint8 *noise = NULL;
  Picture *dst[2];
  guint8 *result[2];

  for (int side = PLAIN; side <= TESTED; side++) {
    CuvStream *stream = side == PLAIN ? streams[CPU] : tested_stream;
    CuvDevice *device = cuv_stream_get_device (stream);
    g_autoptr (Picture) src =
        picture_new (device, self->from, self->src.width, self->src.height, src_alignment);
    g_autoptr (CuvBlock) scratch = NULL;
    g_autoptr (CuvBlock) mesh = NULL;
    CuvWarpParams params = self->params;

    dst[side] =
        picture_new (device, self->to, widening * self->dst.width, self->dst.height, dst_alignment);
    src->image.transfer = self->transfer[0];
    src->image.primaries = self->primaries[0];
    input = input ? input : random_bytes (random, src->info.size);
    noise = noise ? noise : random_bytes (random, dst[side]->info.size);

    /* Opaque pixels take a path of their own. */
    for (gsize i = 0; src->image.has_alpha && seed % 2 && i < src->info.size / 2; i += 4)
      input[i + (src->image.channel[3].data - cuv_block_get_data (src->block))] = 255;
    if (params.map.mesh.nodes)
      draw_waves (src, input);
    block_write (src->block, stream, input);
    block_write (dst[side]->block, stream, noise);

    const CuvImage output = get_output (dst[side], self);
    MUST (cuv_warp_place_mesh (stream, &params.map, &mesh, &error)
        && (side == PLAIN ? warp_plainly : cuv_warp) (
            stream, &output, &src->image, &params, &scratch, &error));
    result[side] = block_read (dst[side]->block, stream);
  }

  const double share = share_that_differs (
      self, dst[PLAIN], result, noise, MAX (1, tolerance * (1 << dst[PLAIN]->image.depth)));
  if (share > allowed) {
    g_test_message (
        "seed %d, %s %dx%d to %s %dx%d, interpolation %d, border %d: %g%% of the samples differ",
        seed, gst_video_format_to_string (self->from), self->src.width, self->src.height,
        gst_video_format_to_string (self->to), self->dst.width, self->dst.height,
        self->params.interpolation, self->params.border, 100 * share);
    g_test_fail ();
  }
  for (int side = PLAIN; side <= TESTED; side++) {
    picture_free (dst[side]);
    g_free (result[side]);
  }
}

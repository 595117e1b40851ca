/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/kernels/studio.h"

#include <string.h>

#include "cuda/common/color.h"
#include "cuda/common/sample.h"

#define UNTOUCHED 0xa5
#define FRAME_SECONDS (1.0 / 30)

int last_side;

static const CuvImage rgb = {
  .model = CUV_MODEL_RGB, .n_channels = 3, .full_range = true, .depth = 8
};

Studio
studio_new (GstVideoFormat format, CuvSize size, CuvBlend blend)
{
  Studio studio = {
    .params = { .blend = blend, .seconds = FRAME_SECONDS }, .format = format, .size = size
  };

  for (int side = CPU; side <= last_side; side++)
    studio.stitcher[side] = cuv_stitcher_new (streams[side]);
  return studio;
}

void
studio_clear (Studio *studio)
{
  for (int side = CPU; side <= last_side; side++)
    cuv_stitcher_free (studio->stitcher[side]);
  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    g_clear_pointer (&studio->params.camera[i].mask, g_bytes_unref);
  g_free (studio->bytes);
}

static gboolean
is_hidden (const Camera *camera, double x, double y)
{
  const CuvRect *r = &camera->hidden;

  return x >= r->x && x < r->x + r->width && y >= r->y && y < r->y + r->height;
}

void
add_camera (Studio *studio, int index, Camera camera)
{
  const gsize pixels = (gsize) camera.size.width * camera.size.height;

  studio->cameras[index] = camera;
  studio->params.camera[index].map =
      (CuvMap){ camera.map, .input = camera.size, .output = studio->size };
  if (camera.hidden.width > 0 && !camera.hides_by_alpha) {
    guint8 *mask = g_malloc (pixels);

    for (int y = 0; y < camera.size.height; y++) {
      for (int x = 0; x < camera.size.width; x++)
        mask[y * camera.size.width + x] = !is_hidden (&camera, x, y);
    }
    studio->params.camera[index].mask = g_bytes_new_take (mask, pixels);
  }
}

Camera
shifted (GstVideoFormat format, int width, int height, double x, double y)
{
  return (Camera){ format, { width, height }, { { 1, 0, -x, 0, 1, -y, 0, 0, 1 } } };
}

/* It is smooth, so that resampling changes it little. */
static void
get_scene (CuvPoint at, double *color)
{
  const double gray = 110 + 40 * sin (at.x / 9 + 2 * cos (at.y / 23));

  for (int c = 0; c < 3; c++)
    color[c] = gray + 25 * cos (at.x / 41 + at.y / 31 + 2 * c);
}

static double
to_stored (const CuvColorMatrix *matrix, int channel, const double *color)
{
  const float *m = matrix->m[channel];

  return m[0] * color[0] + m[1] * color[1] + m[2] * color[2] + m[CUV_MAX_CHANNELS];
}

CuvPoint
locate_sample (const CuvChannel *channel, int x, int y)
{
  return (CuvPoint){ (x << channel->sub_x) + (double) channel->site_x,
    (y << channel->sub_y) + (double) channel->site_y };
}

CuvImage
view_on_host (const Picture *picture, guint8 *bytes)
{
  CuvImage image = picture->image;

  for (int c = 0; c < image.n_channels; c++)
    image.channel[c].data = bytes + (image.channel[c].data - cuv_block_get_data (picture->block));
  return image;
}

static Picture *
film (const Camera *camera, int side)
{
  Picture *frame = picture_new (cuv_stream_get_device (streams[side]), camera->format,
      camera->size.width, camera->size.height, 4);
  g_autofree guint8 *bytes = g_malloc0 (frame->info.size);
  const CuvImage image = view_on_host (frame, bytes);
  const CuvMatrix to_output = cuv_matrix_invert (&camera->map);
  CuvColorMatrix matrix;

  cuv_color_matrix (&image, &rgb, &matrix);
  FOR_EACH_SAMPLE (&image, c, x, y) {
    const CuvPoint at = locate_sample (&image.channel[c], x, y);
    const double radius2 = pow (hypot (2 * at.x + 1 - image.width, 2 * at.y + 1 - image.height)
            / hypot (image.width, image.height),
        2);
    double color[3];

    get_scene (cuv_matrix_move (&to_output, at), color);
    for (int k = 0; k < 3; k++) {
      color[k] =
          camera->flat > 0 ? camera->flat : color[k] * (camera->gain[k] > 0 ? camera->gain[k] : 1);
      color[k] *= exp2 (-camera->falloff * radius2);
      color[k] = is_hidden (camera, at.x, at.y) ? 255 : color[k];
    }
    cuv_sample_store (&image, cuv_sample_address (&image.channel[c], x, y),
        cuv_sample_quantize (&image,
            c == 3 && is_hidden (camera, at.x, at.y) && camera->hides_by_alpha
                ? 0
                : (float) to_stored (&matrix, c, color)));
  }
  block_write (frame->block, streams[side], bytes);
  return frame;
}

double
read_sample (const CuvImage *image, int c, int x, int y)
{
  return cuv_sample_load (image, cuv_sample_address (&image->channel[c], x, y))
      / (double) (1 << (image->depth - 8));
}

Picture *
new_output_picture (CuvStream *stream, GstVideoFormat format, CuvSize size)
{
  Picture *picture =
      picture_new (cuv_stream_get_device (stream), format, size.width, size.height, 16);
  g_autofree guint8 *blank = memset (g_malloc (picture->info.size), UNTOUCHED, picture->info.size);

  block_write (picture->block, stream, blank);
  return picture;
}

void
assert_padding_is_untouched (const Picture *picture, const guint8 *bytes)
{
  g_autofree guint8 *copy = g_memdup2 (bytes, picture->info.size);
  const CuvImage image = view_on_host (picture, copy);

  FOR_EACH_SAMPLE (&image, c, x, y)
    memset (cuv_sample_address (&image.channel[c], x, y), UNTOUCHED, image.depth > 8 ? 2 : 1);
  for (gsize i = 0; i < picture->info.size; i++)
    g_assert_cmpint (copy[i], ==, UNTOUCHED);
}

static void
render_on (Studio *studio, int side, int n_frames)
{
  g_autoptr (GPtrArray) pictures = g_ptr_array_new_with_free_func ((GDestroyNotify) picture_free);
  g_autoptr (Picture) dst = new_output_picture (streams[side], studio->format, studio->size);
  CuvImage frames[CUV_MAX_CAMERAS] = { 0 };

  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    if (studio->params.camera[i].map.input.width > 0) {
      Picture *frame = film (&studio->cameras[i], side);

      g_ptr_array_add (pictures, frame);
      frames[i] = frame->image;
    }
  }
  for (int i = 0; i < n_frames; i++)
    MUST (cuv_stitcher_run (studio->stitcher[side], &dst->image, frames, &studio->params, &error));
  studio->bytes = block_read (dst->block, streams[side]);
  studio->result = view_on_host (dst, studio->bytes);
  assert_padding_is_untouched (dst, studio->bytes);
}

void
render (Studio *studio, int n_frames)
{
  g_free (studio->bytes);
  render_on (studio, CPU, n_frames);
  if (last_side == CPU)
    return;

  g_autofree guint8 *expected_bytes = studio->bytes;
  const CuvImage expected = studio->result;
  int unlike = 0;

  render_on (studio, GPU, n_frames);
  FOR_EACH_SAMPLE (&expected, c, x, y)
    unlike += fabs (read_sample (&expected, c, x, y) - read_sample (&studio->result, c, x, y)) > 2;
  g_assert_cmpint (unlike, <=, studio->size.width * studio->size.height / 2000);
}

double
measure_error (const Studio *studio, CuvBounds within, const double *gains)
{
  const CuvImage *image = &studio->result;
  CuvColorMatrix matrix;
  double worst = 0;

  cuv_color_matrix (image, &rgb, &matrix);
  FOR_EACH_SAMPLE (image, c, x, y) {
    const CuvPoint at = locate_sample (&image->channel[c], x, y);
    double color[3];

    get_scene (at, color);
    for (int k = 0; k < 3; k++)
      color[k] *= gains ? gains[k] : 1;
    if (cuv_bounds_contain (within, at) && (c < 3 || image->has_alpha))
      worst = fmax (worst,
          fabs (read_sample (image, c, x, y)
              - to_stored (&matrix, c, color) / (1 << (image->depth - 8))));
  }
  return worst;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/warp/tensor.h"

#include "cuda/text/numbers.h"

/* These limits keep every value finite in float32. */
#define MAX_MAGNITUDE 1e6
#define MIN_STD 1e-6

/* A larger mean or deviation is taken to be in levels. Those of networks are below 1, or in levels
 * above 50. */
#define MAX_NORMALIZED 4

/* The weights of BT.601, with which OpenCV and Pillow make gray. */
#define GRAY_RED_WEIGHT 0.299f
#define GRAY_BLUE_WEIGHT 0.114f

static const struct {
  const char *name;
  int bytes;
} dtypes[] = {
  [CUV_STORE_LEVELS] = { "uint8", 1 },
  [CUV_STORE_FLOAT16] = { "float16", 2 },
  [CUV_STORE_FLOAT32] = { "float32", 4 },
};

static gboolean
parse_per_channel (double values[3], const char *text, double unset, double least, GError **error)
{
  double parsed[3] = { unset };
  guint count = 1;

  if (text && *text && !cuv_numbers_parse_up_to (text, 3, parsed, NULL, &count, error))
    return FALSE;
  if (count != 1 && count != 3) {
    g_set_error (
        error, CUV_ERROR, CUV_ERROR_INVALID, "expected 1 or 3 numbers but found %u", count);
    return FALSE;
  }
  for (guint c = 0; c < count; c++) {
    if (parsed[c] < least || parsed[c] > MAX_MAGNITUDE) {
      g_set_error (error, CUV_ERROR, CUV_ERROR_INVALID, "%g is not between %g and %g", parsed[c],
          least, MAX_MAGNITUDE);
      return FALSE;
    }
  }
  for (guint c = 0; c < 3; c++)
    values[c] = parsed[c % count];
  return TRUE;
}

gboolean
cuv_tensor_parse_mean (double mean[3], const char *text, GError **error)
{
  return parse_per_channel (mean, text, 0, -MAX_MAGNITUDE, error);
}

gboolean
cuv_tensor_parse_std (double std[3], const char *text, GError **error)
{
  return parse_per_channel (std, text, 1, MIN_STD, error);
}

static gboolean
is_uniform (const double values[3])
{
  return values[0] == values[1] && values[0] == values[2];
}

static gboolean
is_in_levels (const double values[3])
{
  return MAX (MAX (ABS (values[0]), ABS (values[1])), ABS (values[2])) > MAX_NORMALIZED;
}

/* Appends the property as it should be set. */
static void
append_normalized (GString *text, const char *name, const double levels[3])
{
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append_printf (text, " %s", name);
  for (int c = 0; c < (is_uniform (levels) ? 1 : 3); c++) {
    g_string_append_c (text, c == 0 ? '=' : ',');
    g_string_append (text, g_ascii_formatd (number, sizeof number, "%.6g", levels[c] / 255));
  }
}

static gboolean
check_units (const CuvTensorFormat *format, GError **error)
{
  const gboolean mean_is_in_levels = is_in_levels (format->mean);

  /* Models that only subtract a mean in levels, as Caffe's do, have a deviation of one level. */
  const gboolean std_is_in_levels = is_in_levels (format->std)
      || (mean_is_in_levels && is_uniform (format->std) && format->std[0] == 1);

  if (format->dtype == CUV_STORE_LEVELS || (!mean_is_in_levels && !std_is_in_levels))
    return TRUE;

  g_autoptr (GString) settings = g_string_new (NULL);

  if (mean_is_in_levels)
    append_normalized (settings, "mean", format->mean);
  if (std_is_in_levels)
    append_normalized (settings, "std", format->std);
  g_set_error (error, CUV_ERROR, CUV_ERROR_INVALID,
      "Invalid %s: it is given in levels from 0 to 255, but applies to values from 0 to 1. Use%s",
      mean_is_in_levels ? "mean" : "std", settings->str);
  return FALSE;
}

gboolean
cuv_tensor_format_check (const CuvTensorFormat *format, GError **error)
{
  if (format->channels != CUV_TENSOR_GRAY
      || (is_uniform (format->mean) && is_uniform (format->std)))
    return check_units (format, error);

  g_set_error_literal (error, CUV_ERROR, CUV_ERROR_INVALID,
      "Invalid channels: gray takes one number for mean and one for std, not three");
  return FALSE;
}

static int
count_channels (const CuvTensorFormat *format)
{
  return format->channels == CUV_TENSOR_GRAY ? 1 : 3;
}

const char *
cuv_tensor_get_dtype_name (const CuvTensor *tensor)
{
  return dtypes[tensor->format.dtype].name;
}

void
cuv_tensor_get_shape (const CuvTensor *tensor, int shape[4])
{
  const gboolean planar = tensor->format.layout == CUV_TENSOR_NCHW;

  shape[0] = tensor->n_slots;
  shape[planar ? 1 : 3] = count_channels (&tensor->format);
  shape[1 + planar] = tensor->size.height;
  shape[2 + planar] = tensor->size.width;
}

gsize
cuv_tensor_get_slot_bytes (const CuvTensor *tensor)
{
  return (gsize) tensor->size.width * tensor->size.height * count_channels (&tensor->format)
      * dtypes[tensor->format.dtype].bytes;
}

CuvImage
cuv_tensor_get_image (const CuvTensor *tensor, CuvStore *store)
{
  const CuvTensorFormat *format = &tensor->format;
  const CuvSize size = tensor->size;
  const int item = dtypes[format->dtype].bytes, channels = count_channels (format);
  const gboolean planar = format->layout == CUV_TENSOR_NCHW;
  const int step = planar ? item : item * channels;
  const gsize channel_stride = planar ? (gsize) item * size.width * size.height : (gsize) item;
  CuvImage image = {
    .width = size.width,
    .height = size.height,
    .model = channels == 1 ? CUV_MODEL_GRAY : CUV_MODEL_RGB,
    .n_channels = channels,
    .full_range = true,
    .depth = 8,
    .kr = GRAY_RED_WEIGHT,
    .kb = GRAY_BLUE_WEIGHT,
  };

  store->type = format->dtype;
  for (int c = 0; c < channels; c++) {
    /* An image's channels are always red, green and blue. */
    const int index = format->channels == CUV_TENSOR_BGR ? 2 - c : c;

    image.channel[c] = (CuvChannel){
      .data = tensor->data + index * channel_stride,
      .pitch = step * size.width,
      .step = step,
      .width = size.width,
      .height = size.height,
    };
    store->scale[c] = (float) (1 / (255 * format->std[index]));
    store->offset[c] = (float) (-format->mean[index] / format->std[index]);
  }
  return image;
}

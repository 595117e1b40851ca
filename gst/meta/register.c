/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tags and transform functions of our metas, which decide what other elements keep.
 *
 * Muxers and network queues hold packets for seconds, so encoders must not copy the arrays. But an
 * encoder accepts the same tags as videoconvert, and asks for a copy just as gst_buffer_copy()
 * does. So only the arrays meta copies them, and it has a tag that no encoder accepts. */
#include "gst/meta/register.h"

#include <gst/base/gstbytereader.h>
#include <string.h>

#include "cuda/common/image.h"
#include "gst/common/compat.h"
#include "gst/meta/batch.h"
#include "gst/meta/element-geometry.h"
#include "gst/meta/features.h"
#include "gst/meta/lens.h"

#define GEOMETRY_TAGS \
  GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR, GST_META_TAG_VIDEO_ORIENTATION_STR

/* videoconvert reports a scale transform even when the size stays the same, so the sizes are
 * compared. A change of pixel aspect ratio counts too, since it may add borders. */
static gboolean
keeps_geometry (GQuark type, gconstpointer data)
{
  if (GST_META_TRANSFORM_IS_COPY (type))
    return !((const GstMetaTransformCopy *) data)->region;
  if (!GST_VIDEO_META_TRANSFORM_IS_SCALE (type))
    return FALSE;

  const GstVideoInfo *in = ((const GstVideoMetaTransform *) data)->in_info;
  const GstVideoInfo *out = ((const GstVideoMetaTransform *) data)->out_info;

  return in->width == out->width && in->height == out->height
      && (gint64) in->par_n * out->par_d == (gint64) out->par_n * in->par_d;
}

/* Elements differ in whether they apply a crop meta, so with one the matrix is of no use. */
static void
move_lens (GstBuffer *dst, const GstVideoInfo *out, GstBuffer *src, const GstVideoInfo *in,
    const CuvMatrix *matrix)
{
  gst_cuda_vision_lens_meta_move (
      dst, out, src, in, gst_buffer_get_video_crop_meta (src) ? NULL : matrix);
}

/* A scaler does not say whether it adds borders, so the lens follows only if there can be none. */
static void
scale_lens (GstBuffer *dst, GstBuffer *src, const GstVideoMetaTransform *scale)
{
  const GstVideoInfo *in = scale->in_info, *out = scale->out_info;
  const CuvRect to = gst_cuda_vision_geometry_fit (in, out);
  const CuvMatrix matrix = cuv_matrix_stretch ((CuvSize){ in->width, in->height }, to);

  move_lens (
      dst, out, src, in, to.width == out->width && to.height == out->height ? &matrix : NULL);
}

#if GST_CUDA_VISION_HAVE_META_MATRIX

/* Returns FALSE only if nothing moves. The element then falls back to a scale transform, in which a
 * flip would look like no change. */
static gboolean
follow_matrix (
    GstBuffer *dst, GstBuffer *src, const GstVideoMetaTransformMatrix *transform, gboolean is_lens)
{
  const GstVideoRectangle from = transform->in_rectangle, to = transform->out_rectangle;
  const GstVideoInfo *in = transform->in_info, *out = transform->out_info;

  /* GStreamer's matrix is between the rectangles, and has pixel edges at integers. */
  const CuvMatrix before = { { 1, 0, 0.5 - from.x, 0, 1, 0.5 - from.y, 0, 0, 1 } };
  const CuvMatrix after = { { 1, 0, to.x - 0.5, 0, 1, to.y - 0.5, 0, 0, 1 } };
  gboolean moves = in->width != out->width || in->height != out->height;
  CuvMatrix matrix;

  for (int i = 0; i < 9; i++)
    matrix.m[i] = transform->matrix[i / 3][i % 3];
  matrix = cuv_matrix_multiply (after, cuv_matrix_multiply (matrix, before));
  for (int i = 0; i < 9; i++)
    moves |= matrix.m[i] != (i % 4 == 0);

  /* videoflip's matrix has pixel centres at integers instead. A flip keeps the frame's centre. */
  if (matrix.m[0] + matrix.m[1] < 0 || matrix.m[3] + matrix.m[4] < 0) {
    const CuvVector centre =
        cuv_matrix_apply (&matrix, from.x + (from.w - 1) / 2.0, from.y + (from.h - 1) / 2.0);

    matrix.m[2] += to.x + (to.w - 1) / 2.0 - centre.x;
    matrix.m[5] += to.y + (to.h - 1) / 2.0 - centre.y;
  }

  /* A mixer fills the rest of its output with pictures that the lens does not describe. */
  const gboolean can_follow = to.x == 0 && to.y == 0 && to.w == out->width && to.h == out->height
      && matrix.m[6] == 0 && matrix.m[7] == 0;

  if (moves && is_lens)
    move_lens (dst, out, src, in, can_follow ? &matrix : NULL);
  return moves;
}

#endif

/* Descriptors cannot be scaled with the frame, so a change of geometry drops all but the lens. */
static gboolean
transform_custom (
    GstBuffer *dst, GstCustomMeta *meta, GstBuffer *src, GQuark type, gpointer data, gpointer name)
{
  const GstStructure *fields = gst_custom_meta_get_structure (meta);
  const gboolean is_lens = g_str_equal (name, GST_CUDA_VISION_LENS_META_NAME);

#if GST_CUDA_VISION_HAVE_META_MATRIX
  if (GST_VIDEO_META_TRANSFORM_IS_MATRIX (type))
    return follow_matrix (dst, src, data, is_lens);
#endif
  if (!keeps_geometry (type, data)) {
    if (!is_lens || !GST_VIDEO_META_TRANSFORM_IS_SCALE (type))
      return FALSE;
    scale_lens (dst, src, data);
    return TRUE;
  }

  /* A scale transform comes from an element that makes raw video, and drops the arrays meta. */
  if (!GST_META_TRANSFORM_IS_COPY (type) || !gst_cuda_vision_custom_meta_get_arrays (src, meta))
    gst_cuda_vision_custom_meta_set (dst, name, fields);
  else if (g_str_equal (name, GST_CUDA_VISION_HOMOGRAPHY_META_NAME))
    gst_structure_remove_field (
        gst_cuda_vision_custom_meta_set (dst, name, fields), "inlier-flags");
  return TRUE;
}

static gboolean
is_size_of_raw_frame (gsize size, int width, int height)
{
  g_autoptr (GEnumClass) formats = g_type_class_ref (GST_TYPE_VIDEO_FORMAT);
  GstVideoInfo info;

  for (guint i = 0; i < formats->n_values; i++) {
    const GstVideoFormat format = formats->values[i].value;

    if (format > GST_VIDEO_FORMAT_ENCODED
        && gst_video_info_set_format (&info, format, width, height) && info.size == size)
      return TRUE;
  }
  return FALSE;
}

/* On GStreamer 1.20 the arrays meta cannot have its own tag, so an encoded packet has to be
 * recognised by its buffer. A raw frame has a video meta, or the default size of its format. */
static gboolean
is_packet (GstBuffer *dst, GstBuffer *src, const GstStructure *fields)
{
  if (GST_CUDA_VISION_HAVE_OWN_META_TAGS)
    return FALSE;

  const GstVideoRectangle region =
      gst_cuda_vision_custom_meta_get_region (fields, (GstVideoRectangle){ 0 });
  const GstVideoMeta *whole = gst_buffer_get_video_meta (src);
  const gsize size = gst_buffer_get_size (dst);

  return size > 0 && size != gst_buffer_get_size (src) && !gst_buffer_get_video_meta (dst)
      && MIN (region.w, region.h) > 0 && MAX (region.w, region.h) <= CUV_MAX_SIZE
      && !is_size_of_raw_frame (size, region.w, region.h)
      && !(whole && is_size_of_raw_frame (size, (int) whole->width, (int) whole->height));
}

static gboolean
transform_arrays (GstBuffer *dst, GstMeta *meta, GstBuffer *src, GQuark type, gpointer data)
{
  const GstCudaVisionArraysMeta *arrays = (GstCudaVisionArraysMeta *) meta;
  GstCustomMeta *owner = gst_cuda_vision_arrays_meta_get_owner (arrays);

  if (!keeps_geometry (type, data))
    return FALSE;
  if (owner && !is_packet (dst, src, gst_custom_meta_get_structure (owner)))
    gst_cuda_vision_custom_meta_set (dst, arrays->name, gst_custom_meta_get_structure (owner));
  return TRUE;
}

static gboolean
init_arrays (GstMeta *meta, gpointer name, GstBuffer *buffer)
{
  GstCudaVisionArraysMeta *arrays = (GstCudaVisionArraysMeta *) meta;

  arrays->buffer = buffer;
  arrays->name = g_intern_string (name);
  return TRUE;
}

/* The arrays meta sends its custom meta to another process, through an element such as unixfdsink.
 * GStreamer would write a custom meta as text, with its buffers in hexadecimal, which is too slow
 * for megabytes of descriptors. This format, version 0, appends the buffers as they are:
 *
 *   the other fields as the text of a structure, NUL
 *   the number of buffers, as one byte
 *   for each buffer: its field's name, NUL, its size as 32 bits in little endian, its bytes */
#if GST_CUDA_VISION_HAVE_META_SERIALIZATION

/* The characters of a field's name, as gst_structure_from_string() takes them. */
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+/:."

static gboolean
write_string (GstByteArrayInterface *bytes, const char *string)
{
  return gst_byte_array_interface_append_data (bytes, (const guint8 *) string, strlen (string) + 1);
}

/* Writes all that comes before the buffers. */
static gboolean
write_header (GstByteArrayInterface *bytes, const GstStructure *fields)
{
  g_autoptr (GstStructure) plain = gst_structure_copy (fields);
  guint n_buffers = 0;

  gst_structure_remove_field (plain, GST_CUDA_VISION_NO_TEXT_FIELD);
  for (int i = 0; i < gst_structure_n_fields (fields); i++) {
    const char *name = gst_structure_nth_field_name (fields, i);

    if (gst_cuda_vision_custom_meta_peek_buffer (fields, name)) {
      gst_structure_remove_field (plain, name);
      n_buffers++;
    }
  }

  g_autofree char *text = gst_structure_serialize_full (plain, GST_SERIALIZE_FLAG_STRICT);

  return text && n_buffers <= G_MAXUINT8 && write_string (bytes, text)
      && gst_byte_array_interface_append_data (bytes, &(guint8){ n_buffers }, 1);
}

static gboolean
write_buffer (GstByteArrayInterface *bytes, const char *name, GstBuffer *buffer)
{
  const gsize size = gst_buffer_get_size (buffer);
  guint8 *start = size <= G_MAXINT32 && write_string (bytes, name)
      ? gst_byte_array_interface_append (bytes, sizeof (guint32) + size)
      : NULL;

  if (!start)
    return FALSE;
  memcpy (start, &(guint32){ GUINT32_TO_LE (size) }, sizeof (guint32));
  return gst_buffer_extract (buffer, 0, start + sizeof (guint32), size) == size;
}

static gboolean
serialize_arrays (const GstMeta *meta, GstByteArrayInterface *bytes, guint8 *version)
{
  GstCustomMeta *owner = gst_cuda_vision_arrays_meta_get_owner ((GstCudaVisionArraysMeta *) meta);
  const GstStructure *fields = owner ? gst_custom_meta_get_structure (owner) : NULL;
  gboolean ok = fields && write_header (bytes, fields);

  for (int i = 0; ok && i < gst_structure_n_fields (fields); i++) {
    const char *name = gst_structure_nth_field_name (fields, i);
    GstBuffer *buffer = gst_cuda_vision_custom_meta_peek_buffer (fields, name);

    ok = !buffer || write_buffer (bytes, name, buffer);
  }
  return ok;
}

static gboolean
read_buffer (GstByteReader *reader, GstStructure *fields)
{
  const guint8 *data;
  const char *name;
  guint32 size;

  if (!gst_byte_reader_get_string_utf8 (reader, &name) || !*name
      || name[strspn (name, NAME_CHARACTERS)]
      || !gst_byte_reader_get_data (reader, sizeof size, &data))
    return FALSE;

  /* The size may lie at any address. */
  memcpy (&size, data, sizeof size);
  size = GUINT32_FROM_LE (size);
  if (!gst_byte_reader_get_data (reader, size, &data))
    return FALSE;

  g_autoptr (GstBuffer) buffer = size > 0 ? gst_buffer_new_memdup (data, size) : gst_buffer_new ();

  gst_structure_set (fields, name, GST_TYPE_BUFFER, buffer, NULL);
  return TRUE;
}

static GstMeta *
deserialize_arrays (
    const GstMetaInfo *info, GstBuffer *buffer, const guint8 *data, gsize size, guint8 version)
{
  GstByteReader reader = GST_BYTE_READER_INIT (data, size);
  const char *text;
  guint8 n_buffers;

  if (version != 0 || !gst_byte_reader_get_string_utf8 (&reader, &text)
      || !g_utf8_validate (text, -1, NULL) || !gst_byte_reader_get_uint8 (&reader, &n_buffers))
    return NULL;

  char *rest;
  g_autoptr (GstStructure) fields = gst_structure_from_string (text, &rest);
  gboolean ok = fields && !*rest;

  for (guint i = 0; ok && i < n_buffers; i++)
    ok = read_buffer (&reader, fields);
  if (!ok || gst_byte_reader_get_remaining (&reader) > 0)
    return NULL;
  if (gst_structure_has_name (fields, GST_CUDA_VISION_FEATURES_META_NAME)
          ? !gst_cuda_vision_features_are_consistent (fields)
          : !gst_structure_has_name (fields, GST_CUDA_VISION_HOMOGRAPHY_META_NAME))
    return NULL;

  const char *name = gst_structure_get_name (fields);

  gst_cuda_vision_custom_meta_set (buffer, name, fields);
  return &gst_cuda_vision_custom_meta_get_arrays (buffer, gst_buffer_get_custom_meta (buffer, name))
              ->meta;
}

#endif

void
gst_cuda_vision_register_metas (void)
{
  static const char *tags[] = { GEOMETRY_TAGS, NULL };
  static const char *arrays_tags[] = { GEOMETRY_TAGS,
    GST_CUDA_VISION_HAVE_OWN_META_TAGS ? "cudavision-arrays" : NULL, NULL };
  const GType api =
      gst_meta_api_type_register (GST_CUDA_VISION_ARRAYS_META_NAME "API", arrays_tags);

  for (guint i = 0; i < GST_CUDA_VISION_N_METAS; i++) {
    const char *name = gst_cuda_vision_custom_meta_names[i];

    gst_meta_register_custom (name, tags, transform_custom, (gpointer) name, NULL);
  }

  gst_cuda_vision_batch_meta_register ();

#if GST_CUDA_VISION_HAVE_META_SERIALIZATION
  GstMetaInfo *info =
      gst_meta_info_new (api, GST_CUDA_VISION_ARRAYS_META_NAME, sizeof (GstCudaVisionArraysMeta));

  info->init_func = init_arrays;
  info->transform_func = transform_arrays;
  info->serialize_func = serialize_arrays;
  info->deserialize_func = deserialize_arrays;
  gst_meta_info_register (info);
#else
  gst_meta_register (api, GST_CUDA_VISION_ARRAYS_META_NAME, sizeof (GstCudaVisionArraysMeta),
      init_arrays, NULL, transform_arrays);
#endif
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames as arrays, and arrays as frames. */
#include "gst/python/native/native.h"

#define NVCODEC_MEMORY_TYPE "gst.cuda.memory"

/* A probe has no caps, so there the buffer's video meta says what the frame is. */
static gboolean
find_video_info (PyObject *source, GstBuffer *buffer, GstVideoInfo *info)
{
  GstSample *sample = native_unwrap (source, "Sample");
  const GstCaps *caps = sample ? gst_sample_get_caps (sample) : NULL;
  const GstVideoMeta *meta = sample ? NULL : gst_buffer_get_video_meta (buffer);

  if (meta ? gst_video_info_set_format (info, meta->format, meta->width, meta->height)
           : caps && gst_caps_is_fixed (caps) && gst_video_info_from_caps (info, caps)
              && GST_VIDEO_INFO_FORMAT (info) != GST_VIDEO_FORMAT_ENCODED)
    return TRUE;
  if (sample)
    native_raise_named ("Error", "The sample needs a buffer, and the caps of raw video");
  else
    native_raise_named ("NotOnDeviceError", "The buffer is no frame in device memory");
  return FALSE;
}

static GstCaps *
new_device_caps (const GstVideoInfo *info)
{
  GstCaps *caps = gst_video_info_to_caps (info);

  gst_caps_set_features_simple (
      caps, gst_caps_features_from_string (GST_CAPS_FEATURE_MEMORY_CUDA_VISION));
  return caps;
}

static GstBuffer *
import_frame (GstBuffer *buffer, const GstVideoInfo *info)
{
  const GstCudaVisionArrayTable *table = native_get_table ();
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (info);
  GstBuffer *copy = NULL;
  GError *error = NULL;
  gint device_id;

  if (!table)
    return NULL;
  WITHOUT_GIL (if (table->find_default_device (&device_id, NULL, &error)) copy =
                   table->import_frame (device_id, buffer, caps, &error));
  return copy ? copy : native_raise (error);
}

static PyObject *
get_plane (NativeHold *hold, const GstVideoFormatInfo *format, guint index)
{
  const GstCudaVisionView *view = hold->view;
  int64_t pixel = 1;

  /* The loop runs backwards so that luma, not chroma, sets the step of a format like YUY2. */
  for (guint c = format->n_components; c-- > 0;)
    pixel = format->plane[c] == index ? MAX (format->pixel_stride[c], 1) : pixel;

  /* RGB10A2 packs its four components into one 32-bit word, which becomes the item. */
  const gboolean is_word = format->n_planes == 1 && format->n_components == 4 && pixel == 4;
  const CuvItemType type = format->depth[0] <= 8 ? CUV_UINT8 : is_word ? CUV_UINT32 : CUV_UINT16;
  const int64_t item = cuv_item_get_bytes (type);

  if (view->pitch[index] % item != 0)
    return native_raise_named ("Error", "The frame's pitch is no multiple of its samples' size");
  return native_array_new (hold, view->device_id,
      &(CuvArray){ view->data[index], type, pixel == item ? 2 : 3,
          { (int64_t) view->rows[index], (int64_t) view->row_bytes[index] / pixel, pixel / item },
          { (int64_t) view->pitch[index], pixel, item } });
}

/* A decoder has few surfaces, and they may be in another context, so its frame is copied. */
static PyObject *
open_planes (PyObject *module, PyObject *args)
{
  g_autoptr (GstBuffer) copy = NULL;
  GstCudaVisionView *view;
  GError *error = NULL;
  GstVideoInfo info;
  GstBuffer *buffer;
  PyObject *source;
  int writes;

  if (!PyArg_ParseTuple (args, "Op", &source, &writes)
      || !(writes ? native_to_writable_buffer : native_to_buffer) (source, &buffer)
      || !find_video_info (source, buffer, &info))
    return NULL;
  if (gst_buffer_n_memory (buffer) == 1
      && gst_memory_is_type (gst_buffer_peek_memory (buffer, 0), NVCODEC_MEMORY_TYPE)
      && !(buffer = copy = import_frame (buffer, &info)))
    return NULL;
  WITHOUT_GIL (view = gst_cuda_vision_view_new (
                   buffer, &info, writes ? GST_MAP_WRITE : GST_MAP_READ, &error));

  g_autoptr (NativeHold) hold = native_hold_new (view, buffer, error);
  g_autoptr (PyObject) planes = hold ? PyTuple_New (view->n_planes) : NULL;

  for (guint i = 0; planes && i < view->n_planes; i++) {
    PyObject *plane = get_plane (hold, info.finfo, i);

    if (!plane)
      return NULL;
    PyTuple_SetItem (planes, i, plane);
    hold->is_writable = writes;
    hold->is_copy = copy != NULL;
  }
  return g_steal_pointer (&planes);
}

static PyObject *
finish_edit (PyObject *module, PyObject *args)
{
  const GstCudaVisionArrayTable *table = native_get_table ();
  GError *error = NULL;
  NativeArray *plane;
  GstVideoInfo info;
  GstBuffer *buffer;
  PyObject *target;

  if (!table || !PyArg_ParseTuple (args, "OO!", &target, native_array_type, &plane))
    return NULL;

  const NativeHold *hold = plane->hold;

  WITHOUT_GIL (gst_cuda_vision_view_end (hold->view, GST_CUDA_VISION_ALL_STREAMS, &error));
  if (!error && hold->is_copy) {
    if (!native_to_writable_buffer (target, &buffer) || !find_video_info (target, buffer, &info))
      return NULL;
    WITHOUT_GIL (table->copy_frame (hold->view->device_id, buffer, hold->buffer, &info, &error));
  }
  return error ? native_raise (error) : Py_NewRef (Py_None);
}

static PyObject *
describe_sample (PyObject *module, PyObject *args)
{
  GstVideoInfo info;
  GstSample *sample;
  int direction = 0;

  if (!PyArg_ParseTuple (args, "O&", native_to_sample, &sample))
    return NULL;

  GstBuffer *buffer = gst_sample_get_buffer (sample);

  if (!native_get_table () || !find_video_info (PyTuple_GetItem (args, 0), buffer, &info))
    return NULL;

  g_autoptr (GstCudaVisionView) view = gst_cuda_vision_view_new (buffer, NULL, GST_MAP_READ, NULL);
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);
  const gboolean is_cropped = crop && crop->width > 0 && crop->height > 0;
  const gboolean is_gray = GST_VIDEO_INFO_IS_GRAY (&info);

  if (gst_sample_get_info (sample)) {
    gst_structure_get_enum (gst_sample_get_info (sample), "video-direction",
        GST_TYPE_VIDEO_ORIENTATION_METHOD, &direction);
  }
  return Py_BuildValue ("(N(iii)si)",
      view ? PyLong_FromLong (view->device_id) : Py_NewRef (Py_None),
      is_cropped ? (int) crop->height : info.height, is_cropped ? (int) crop->width : info.width,
      is_gray ? 1 : 3 + GST_VIDEO_INFO_HAS_ALPHA (&info),
      is_gray && info.finfo->depth[0] > 8 ? "uint16" : "uint8", direction);
}

static PyObject *
import_sample (PyObject *module, PyObject *args)
{
  GstVideoInfo info;
  GstSample *sample;

  if (!PyArg_ParseTuple (args, "O&", native_to_sample, &sample)
      || !find_video_info (PyTuple_GetItem (args, 0), NULL, &info))
    return NULL;

  g_autoptr (GstBuffer) copy = import_frame (gst_sample_get_buffer (sample), &info);
  g_autoptr (GstCaps) caps = new_device_caps (&info);

  return copy ? native_wrap (gst_sample_new (copy, caps, NULL, NULL)) : NULL;
}

static PyObject *
is_sample (PyObject *module, PyObject *args)
{
  PyObject *object;

  return PyArg_ParseTuple (args, "O", &object)
      ? PyBool_FromLong (native_unwrap (object, "Sample") != NULL)
      : NULL;
}

/* The array is (H, W, C), or (C, H, W) for a planar format, and its rows are contiguous. Elements
 * that work in place copy the frame first, so the array stays as it is. */
static PyObject *
make_sample (PyObject *module, PyObject *args)
{
  g_autoptr (GstBuffer) buffer = NULL;
  GError *error = NULL;
  NativeArray *array;
  const char *format;
  GstVideoInfo info;
  gpointer stream;
  int fps_n, fps_d;

  if (!native_get_table ()
      || !PyArg_ParseTuple (args, "O!s(ii)O&", native_array_type, &array, &format, &fps_n, &fps_d,
          native_to_address, &stream))
    return NULL;

  const CuvArray *items = &array->array.items;
  const GstVideoFormatInfo *finfo =
      gst_video_format_get_info (gst_video_format_from_string (format));
  const int rows = finfo->n_planes > 1;
  gsize size = cuv_item_get_bytes (items->type);

  gst_video_info_set_format (&info, finfo->format, items->shape[rows + 1], items->shape[rows]);
  info.fps_n = fps_n;
  info.fps_d = fps_d;
  for (guint p = 0; p < finfo->n_planes; p++) {
    info.stride[p] = (int) items->strides[rows];
    info.offset[p] = p * items->strides[0];
  }
  for (int i = 0; i < items->n_axes; i++)
    size += (items->shape[i] - 1) * items->strides[i];

  g_autoptr (GstCaps) caps = new_device_caps (&info);

  WITHOUT_GIL (
      buffer = gst_cuda_vision_wrap_frame (GST_MEMORY_FLAG_READONLY, array->array.device_id,
          items->data, size, &info, stream, array->hold, native_hold_unref, &error));
  if (!buffer)
    return native_raise_for_arguments (error);
  g_atomic_rc_box_acquire (array->hold);
  return native_wrap (gst_sample_new (buffer, caps, NULL, NULL));
}

static PyObject *
store_sample (PyObject *module, PyObject *args)
{
  GstSample *sample;
  PyObject *value;

  if (!PyArg_ParseTuple (args, "OO&", &value, native_to_sample, &sample))
    return NULL;
  g_value_set_boxed (native_unwrap (value, "Value"), sample);
  Py_RETURN_NONE;
}

static PyObject *
read_caps_string (PyObject *module, PyObject *args)
{
  GstSample *sample;
  const char *field;

  if (!PyArg_ParseTuple (args, "O&s", native_to_sample, &sample, &field))
    return NULL;

  const GstCaps *caps = gst_sample_get_caps (sample);
  const char *text = caps && gst_caps_get_size (caps) == 1
      ? gst_structure_get_string (gst_caps_get_structure (caps, 0), field)
      : NULL;

  return PyUnicode_FromFormat ("%s", text ? text : "");
}

PyMethodDef native_frame_functions[] = { FUNCTION (open_planes), FUNCTION (finish_edit),
  FUNCTION (describe_sample), FUNCTION (import_sample), FUNCTION (is_sample),
  FUNCTION (make_sample), FUNCTION (store_sample), FUNCTION (read_caps_string), { NULL } };

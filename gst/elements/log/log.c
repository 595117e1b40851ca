/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudavisionlog passes any buffer on, and writes its metas as one line of JSON.
 *
 *   gst-launch-1.0 videotestsrc pattern=ball num-buffers=30 ! cudavisionupload ! cudasift \
 *       ! cudavisionlog location=features.jsonl descriptors=true ! fakesink
 */
#include <math.h>
#include <string.h>

#include <gst/base/gstbasetransform.h>

#include "cuda/text/digits.h"
#include "gst/common/format.h"
#include "gst/common/properties.h"
#include "gst/common/report.h"
#include "gst/elements/elements.h"
#include "gst/elements/log/line-file.h"
#include "gst/meta/features.h"
#include "gst/meta/homography.h"
#include "gst/meta/warp.h"

GST_DEBUG_CATEGORY_STATIC (log_debug);
#define GST_CAT_DEFAULT log_debug

#define FORMAT_VERSION 1

#define FIELD(member) offsetof (GstCudaVisionLog, member)

G_DECLARE_FINAL_TYPE (GstCudaVisionLog, gst_cuda_vision_log, GST, CUDA_VISION_LOG, GstBaseTransform)

struct _GstCudaVisionLog {
  GstBaseTransform parent;

  /* Under the object lock. */
  char *location;
  gboolean keypoints, descriptors;
  gboolean is_started;

  /* For the streaming thread. */
  GstCudaVisionLineFile *file;
  guint64 frame;
  GstVideoInfo info;
  gboolean is_video;
};

G_DEFINE_TYPE (GstCudaVisionLog, gst_cuda_vision_log, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (
    cudavisionlog, "cudavisionlog", GST_RANK_NONE, gst_cuda_vision_log_get_type ())

/* JSON cannot hold a number that is not finite. */
static void
append_floats (GString *line, const guint8 *data, guint count)
{
  float value;

  for (guint i = 0; i < count; i++) {
    memcpy (&value, data + i * sizeof value, sizeof value);
    if (i > 0)
      g_string_append_c (line, ',');
    if (isfinite (value))
      cuv_append_float (line, value);
    else
      g_string_append (line, "null");
  }
}

/* Writes an array of arrays. Each row is `floats` floats and then `ints` 32-bit integers. */
static gboolean
append_array (
    GString *line, const char *key, GstBuffer *buffer, guint rows, guint floats, guint ints)
{
  GstMapInfo map = GST_MAP_INFO_INIT;

  if (rows > 0 && !gst_buffer_map (buffer, &map, GST_MAP_READ))
    return FALSE;

  const guint8 *data = map.data;

  g_string_append_printf (line, ",\"%s\":[", key);
  for (guint row = 0; row < rows; row++) {
    g_string_append (line, row > 0 ? ",[" : "[");
    append_floats (line, data, floats);
    data += floats * sizeof (float);

    for (guint i = 0; i < ints; i++, data += sizeof (gint32)) {
      gint32 value;

      memcpy (&value, data, sizeof value);
      g_string_append_c (line, ',');
      cuv_append_int (line, value);
    }
    g_string_append_c (line, ']');
  }
  g_string_append_c (line, ']');

  if (rows > 0)
    gst_buffer_unmap (buffer, &map);
  return TRUE;
}

static gboolean
append_features (GstCudaVisionLog *self, GString *line, GstBuffer *buffer)
{
  G_STATIC_ASSERT (sizeof (CuvKeypoint) == 5 * sizeof (float) + 2 * sizeof (gint32));
  GstCudaVisionFeatures features;

  if (!gst_cuda_vision_features_get (buffer, self->is_video ? &self->info : NULL, &features))
    return TRUE;

  GST_OBJECT_LOCK (self);
  gboolean with_keypoints = self->keypoints;
  gboolean with_descriptors = self->descriptors && features.descriptor_size > 0;
  GST_OBJECT_UNLOCK (self);

  g_string_append_printf (line, ",\"truncated\":%s", features.truncated ? "true" : "false");
  if (with_keypoints && !append_array (line, "keypoints", features.keypoints, features.count, 5, 2))
    return FALSE;
  return !with_descriptors
      || append_array (
          line, "descriptors", features.descriptors, features.count, features.descriptor_size, 0);
}

static void
append_double (GString *line, const char *before, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append (line, before);
  g_string_append (line, isfinite (value) ? g_ascii_dtostr (text, sizeof text, value) : "null");
}

static void
append_homography (GstCudaVisionLog *self, GString *line, GstBuffer *buffer)
{
  GstCudaVisionRegistration meta;

  if (!gst_cuda_vision_homography_meta_get (buffer, self->is_video ? &self->info : NULL, &meta))
    return;

  g_string_append_printf (
      line, ",\"homography\":{\"valid\":%s", meta.result.valid ? "true" : "false");
  for (int i = 0; i < 9; i++)
    append_double (line, i == 0 ? ",\"matrix\":[" : ",", meta.result.matrix.m[i]);
  g_string_append_printf (
      line, "],\"matches\":%d,\"inliers\":%d", meta.result.matches, meta.result.inliers);
  append_double (line, ",\"error\":", meta.result.error);
  append_double (line, ",\"uncertainty\":", meta.result.uncertainty);
  append_double (line, ",\"coverage\":", meta.result.coverage);
  g_string_append_c (line, '}');
}

static void
append_warp (GstCudaVisionLog *self, GString *line, GstBuffer *buffer)
{
  CuvMap map;
  CuvMesh mesh;

  if (!gst_cuda_vision_warp_meta_get (buffer, self->is_video ? &self->info : NULL, &map, &mesh))
    return;

  const CuvMatrix forward = cuv_matrix_invert (&map.matrix);

  /* Adding zero turns -0 into 0. */
  for (int i = 0; i < 9; i++)
    append_double (line, i == 0 ? ",\"warp\":{\"matrix\":[" : ",", forward.m[i] + 0.0);
  g_string_append (line, map.mesh.nodes ? "],\"mesh\":true" : "]");
  g_string_append (line, map.lens.model == CUV_LENS_NONE ? "}" : ",\"lens\":true}");
}

static void
append_frame (GstCudaVisionLog *self, GString *line, GstBuffer *buffer)
{
  g_string_append_printf (
      line, "\"version\":%d,\"frame\":%" G_GUINT64_FORMAT ",\"pts\":", FORMAT_VERSION, self->frame);
  if (GST_BUFFER_PTS_IS_VALID (buffer))
    g_string_append_printf (line, "%" G_GUINT64_FORMAT, GST_BUFFER_PTS (buffer));
  else
    g_string_append (line, "null");

  if (self->is_video) {
    GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (&self->info, buffer);

    g_string_append_printf (line, ",\"width\":%d,\"height\":%d", visible.w, visible.h);
  }
}

static GstFlowReturn
gst_cuda_vision_log_transform_ip (GstBaseTransform *trans, GstBuffer *buffer)
{
  GstCudaVisionLog *self = GST_CUDA_VISION_LOG (trans);
  g_autoptr (GString) line = g_string_new ("{");
  g_autoptr (GError) error = NULL;
  GstFlowReturn flow = GST_FLOW_ERROR;

  append_frame (self, line, buffer);
  if (append_features (self, line, buffer)) {
    append_homography (self, line, buffer);
    append_warp (self, line, buffer);
    g_string_append (line, "}\n");
    flow = gst_cuda_vision_line_file_write (self->file, line, trans->srcpad, &error);
    self->frame++;
  } else {
    g_set_error_literal (
        &error, CUV_ERROR, CUV_ERROR_FAILED, "The features of a frame could not be read");
  }
  if (error)
    gst_cuda_vision_report_error (self, error);
  return flow;
}

static gboolean
gst_cuda_vision_log_set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstCudaVisionLog *self = GST_CUDA_VISION_LOG (trans);
  const GstStructure *fields = gst_caps_get_structure (incaps, 0);

  /* Only the size is used, and encoded video has one too. */
  self->is_video = gst_structure_get_int (fields, "width", &self->info.width)
      && gst_structure_get_int (fields, "height", &self->info.height);
  return TRUE;
}

static gboolean
gst_cuda_vision_log_stop (GstBaseTransform *trans)
{
  GstCudaVisionLog *self = GST_CUDA_VISION_LOG (trans);
  g_autoptr (GError) error = NULL;

  if (self->file && !gst_cuda_vision_line_file_close (g_steal_pointer (&self->file), &error))
    gst_cuda_vision_report_error (self, error);

  GST_OBJECT_LOCK (self);
  self->is_started = FALSE;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static gboolean
gst_cuda_vision_log_start (GstBaseTransform *trans)
{
  GstCudaVisionLog *self = GST_CUDA_VISION_LOG (trans);
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  g_autofree char *location = g_strdup (self->location);
  self->is_started = TRUE;
  GST_OBJECT_UNLOCK (self);

  gst_cuda_vision_report_rearm (self);
  if (location && *location) {
    self->file = gst_cuda_vision_line_file_open (location, &error);
  } else {
    g_set_error_literal (&error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "Set location to the file to write");
  }
  if (error) {
    gst_cuda_vision_report_error (self, error);
    gst_cuda_vision_log_stop (trans);
    return FALSE;
  }

  GST_INFO_OBJECT (self, "writing to \"%s\"", location);
  self->frame = 0;
  self->is_video = FALSE;
  return TRUE;
}

static void
gst_cuda_vision_log_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);
  GstCudaVisionLog *self = GST_CUDA_VISION_LOG (object);

  GST_OBJECT_LOCK (self);
  const gboolean is_refused = field == FIELD (location) && self->is_started
      && g_strcmp0 (self->location, g_value_get_string (value)) != 0;
  if (!is_refused)
    gst_cuda_vision_field_set (self, field, value);
  GST_OBJECT_UNLOCK (self);

  if (is_refused) {
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
        ("The log's location cannot change while the file is open, so the old value stays. Set "
         "the element to READY first"),
        (NULL));
  }
}

static void
gst_cuda_vision_log_finalize (GObject *object)
{
  g_free (GST_CUDA_VISION_LOG (object)->location);
  G_OBJECT_CLASS (gst_cuda_vision_log_parent_class)->finalize (object);
}

static void
gst_cuda_vision_log_class_init (GstCudaVisionLogClass *klass)
{
  static GstStaticPadTemplate sink =
      GST_STATIC_PAD_TEMPLATE ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
  static GstStaticPadTemplate src =
      GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (log_debug, "cudavisionlog", 0, "The JSON log");

  object_class->set_property = gst_cuda_vision_log_set_property;
  object_class->get_property = gst_cuda_vision_field_get_property;
  object_class->finalize = gst_cuda_vision_log_finalize;

  trans_class->start = gst_cuda_vision_log_start;
  trans_class->stop = gst_cuda_vision_log_stop;
  trans_class->set_caps = gst_cuda_vision_log_set_caps;
  trans_class->transform_ip = gst_cuda_vision_log_transform_ip;

  gst_cuda_vision_field_install (object_class, FIELD (location),
      g_param_spec_string ("location", "Location",
          "The file or named pipe that gets one line of JSON for each frame (the first line "
          "replaces a file's old contents)",
          NULL, GST_CUDA_VISION_PARAM_READY));
  gst_cuda_vision_field_install (object_class, FIELD (keypoints),
      g_param_spec_boolean ("keypoints", "Keypoints", "Download and write the keypoints", TRUE,
          GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (object_class, FIELD (descriptors),
      g_param_spec_boolean ("descriptors", "Descriptors",
          "Also write the descriptors, which makes the file 15 to 30 times as large", FALSE,
          GST_CUDA_VISION_PARAM_LIVE));

  gst_element_class_add_static_pad_template (element_class, &sink);
  gst_element_class_add_static_pad_template (element_class, &src);
  gst_element_class_set_static_metadata (element_class, "CUDA vision log", "Filter/Analyzer/Video",
      "Writes the features and homography of each frame to a file as JSON Lines",
      GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_vision_log_init (GstCudaVisionLog *self)
{
  self->keypoints = TRUE;
  gst_base_transform_set_passthrough (GST_BASE_TRANSFORM (self), TRUE);
}

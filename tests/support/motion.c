/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/motion.h"

#include <math.h>

#include <gst/check/gstcheck.h>

Motion
motion_shift (double x, double y, int width, int height)
{
  return (Motion){ TRUE, { 1, 0, x, 0, 1, y, 0, 0, 1 }, width, height };
}

Point
motion_apply (const Motion *motion, double x, double y)
{
  const double *m = motion->matrix;
  double w = m[6] * x + m[7] * y + m[8];

  return (Point){ (m[0] * x + m[1] * y + m[2]) / w, (m[3] * x + m[4] * y + m[5]) / w };
}

double
motion_distance (const Motion *a, const Motion *b)
{
  double worst = 0;

  for (int i = 0; i < 4; i++) {
    double x = i & 1 ? SCENE_WIDTH : 0, y = i & 2 ? SCENE_HEIGHT : 0;
    Point p = motion_apply (a, x, y), q = motion_apply (b, x, y);
    double distance = hypot (p.x - q.x, p.y - q.y);

    fail_unless (isfinite (distance));
    worst = MAX (worst, distance);
  }
  return worst;
}

void
motion_assert_shift (Motion motion, double x, double y, double tolerance)
{
  Motion expected = motion_shift (x, y, 0, 0);
  double distance = motion_distance (&motion, &expected);

  fail_unless (
      motion.valid, "no shift by (%g, %g) was found among %u matches", x, y, motion.matches);
  fail_unless (distance <= tolerance, "%g px from a shift by (%g, %g)", distance, x, y);
}

Motion
motion_from_fields (const GstStructure *fields)
{
  const GValue *matrix = gst_structure_get_value (fields, "matrix");
  Motion m, identity = motion_shift (0, 0, 0, 0);

  fail_unless (gst_structure_get (fields, "valid", G_TYPE_BOOLEAN, &m.valid, "matches", G_TYPE_UINT,
      &m.matches, "inliers", G_TYPE_UINT, &m.inliers, "error", G_TYPE_DOUBLE, &m.error,
      "reference-width", G_TYPE_INT, &m.width, "reference-height", G_TYPE_INT, &m.height, NULL));
  fail_unless (matrix && GST_VALUE_HOLDS_ARRAY (matrix) && gst_value_array_get_size (matrix) == 9);
  for (guint i = 0; i < 9; i++)
    m.matrix[i] = g_value_get_double (gst_value_array_get_value (matrix, i));

  fail_unless (m.inliers <= m.matches && m.error >= 0);
  fail_unless (m.valid || motion_distance (&m, &identity) == 0);
  return m;
}

Motion
motion_from_sample (GstSample *sample)
{
  GstCustomMeta *meta =
      gst_buffer_get_custom_meta (gst_sample_get_buffer (sample), HOMOGRAPHY_META);

  fail_unless (meta, "the frame has no homography meta");
  return motion_from_fields (gst_custom_meta_get_structure (meta));
}

GstStructure *
motion_sample_fields (GstSample *sample, const char *name)
{
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, name);

  return gst_custom_meta_get_structure (meta ? meta : gst_buffer_add_custom_meta (buffer, name));
}

GstStructure *
motion_add_meta (GstBuffer *buffer, const Motion *motion)
{
  GstStructure *fields =
      gst_custom_meta_get_structure (gst_buffer_add_custom_meta (buffer, HOMOGRAPHY_META));
  GValue matrix = G_VALUE_INIT;

  gst_value_array_init (&matrix, 9);
  for (int i = 0; i < 9; i++) {
    GValue entry = G_VALUE_INIT;

    g_value_init (&entry, G_TYPE_DOUBLE);
    g_value_set_double (&entry, motion->matrix[i]);
    gst_value_array_append_value (&matrix, &entry);
  }
  gst_structure_take_value (fields, "matrix", &matrix);
  gst_structure_set (fields, "valid", G_TYPE_BOOLEAN, motion->valid, "reference-width", G_TYPE_INT,
      motion->width, "reference-height", G_TYPE_INT, motion->height, NULL);
  return fields;
}

GstSample *
motion_sample_new (const Frame *frame, const Motion *motion)
{
  GstSample *sample = frame_to_sample (frame, NULL);

  if (motion)
    motion_add_meta (gst_sample_get_buffer (sample), motion);
  return sample;
}

Scene
scene_shifted (guint32 seed, double x, double y)
{
  return (Scene){ seed, SCENE_FEATURES, 64, motion_shift (x, y, 0, 0) };
}

static void
append_descriptor (GArray *rows, GRand *random, guint size)
{
  g_autofree float *row = g_new (float, size);
  float squares = 0;

  for (guint i = 0; i < size; i++) {
    row[i] = (float) g_rand_double_range (random, -1, 1);
    squares += row[i] * row[i];
  }
  for (guint i = 0; i < size; i++)
    row[i] /= sqrtf (squares);
  g_array_append_vals (rows, row, size);
}

static GstBuffer *
to_buffer (GArray *array)
{
  gsize size = (gsize) array->len * g_array_get_element_size (array);

  return size > 0 ? gst_buffer_new_memdup (array->data, size) : gst_buffer_new ();
}

GstSample *
scene_sample_new (Scene scene)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (scene.seed);
  g_autoptr (GArray) points = g_array_new (FALSE, FALSE, sizeof (Keypoint));
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (float));
  g_autoptr (Frame) frame = frame_new ("GRAY8", SCENE_WIDTH, SCENE_HEIGHT);
  GstSample *sample = motion_sample_new (frame, NULL);

  for (guint i = 0; i < scene.count; i++) {
    double x = g_rand_double_range (random, 10, SCENE_WIDTH - 10);
    Point at = motion_apply (&scene.view, x, g_rand_double_range (random, 10, SCENE_HEIGHT - 10));
    Keypoint point = { (float) at.x, (float) at.y, 15, 0, 1000, 0, i % 2 ? 1 : -1 };

    g_array_append_val (points, point);
    append_descriptor (rows, random, scene.descriptor_size);
  }

  g_autoptr (GstBuffer) keypoints = to_buffer (points);
  g_autoptr (GstBuffer) descriptors = to_buffer (rows);

  gst_structure_set (motion_sample_fields (sample, FEATURES_META), "count", G_TYPE_UINT,
      scene.count, "descriptor-size", G_TYPE_UINT, scene.descriptor_size, "keypoints",
      GST_TYPE_BUFFER, keypoints, "descriptors", GST_TYPE_BUFFER, descriptors, NULL);
  return sample;
}

GstSample *
motion_pass (Rig *rig, GstSample *sample)
{
  rig_push_sample (rig, sample);
  gst_sample_unref (sample);
  return rig_pull (rig, "sink");
}

Motion
motion_process (Rig *rig, GstSample *sample)
{
  g_autoptr (GstSample) out = motion_pass (rig, sample);

  return motion_from_sample (out);
}

/* The events go round the source, which would otherwise mark its next frame as a discontinuity. */
void
motion_flush (Rig *rig)
{
  g_autoptr (GstPad) source = gst_element_get_static_pad (rig_element (rig, "src"), "src");
  g_autoptr (GstPad) pad = gst_pad_get_peer (source);
  GstEvent *segment = gst_pad_get_sticky_event (source, GST_EVENT_SEGMENT, 0);

  /* The last frame has arrived, but its push must also return before the flush can fail it. */
  GST_PAD_STREAM_LOCK (pad);
  fail_unless (gst_pad_send_event (pad, gst_event_new_flush_start ()));
  fail_unless (gst_pad_send_event (pad, gst_event_new_flush_stop (FALSE)));
  fail_unless (gst_pad_send_event (pad, segment));
  GST_PAD_STREAM_UNLOCK (pad);
}

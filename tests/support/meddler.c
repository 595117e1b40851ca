/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/meddler.h"

#include "tests/support/every-element.h"

/* The first row whose pattern matches "element.property" or "pad.property" applies. Its values are
 * separated by "|", and the first one is the calm value, which is the baseline. Without a row, a
 * boolean or an enum takes any of its values. */
typedef struct {
  const char *pattern, *fit, *unfit;
} Row;

#define PICTURE "tests/data/shapes.png"

static const Row rows[] = {
  { "lens.location", "", "missing.yaml|" PICTURE },
  { "lens.camera", "", "7" },
  { "lens.camera-matrix", "90,90,47.5,31.5|120,110,40,30", "1,2|0,0,0,0" },
  { "lens.distortion", "-0.1,0,0,0,0|0.05,0.01,0,0,0", "1,2,3|0.1,0,0,0" },
  { "lens.model", "auto|pinhole", "fisheye" },
  { "lens.new-camera-matrix", "", "80,80,40,30" },
  { "lens.balance", "-1", "0|1" },
  { "lens.fov", "0|60|100", "360" },
  { "lens.projection", "perspective", "cylindrical|equirectangular" },
  { "lens.*", "0|-5|10", "180" },
  { "sift.descriptors", "true" },
  { "sift.contrast-threshold", "0.04|0|1e9" },
  { "sift.edge-threshold", "10|1|1e30" },
  { "sift.sigma", "1.6|0.5|5" },
  { "surf.descriptors", "true" },
  { "*.max-features", "100|0|3|30" },
  { "*.roi", "|10,10,60,40|500,500,10,10", "1,2,3" },
  { "*.exclude", "|0,0,50%,50%|0,0,100%,100%", "x" },
  { "*.mask-location", "|" PICTURE, "missing.png" },
  { "*.bit-depth", "16|10" },
  { "surf.hessian-threshold", "100|0|1e9" },
  { "*.octave*", "3|1|8" },
  { "homography.reference-location", "", "missing.png" },
  { "homography.mode", "previous" },
  { "homography.ratio", "0.8|0.01|1" },
  { "homography.ransac-threshold", "0|3|0.01|1000" },
  { "homography.min-inliers", "10|4|5000" },
  { "homography.max-tilt", "85|0|90" },
  { "stabilize.smoothing", "1|0|3600" },
  { "stabilize.max-correction", "0.1|0|1" },
  { "stabilize.zoom", "1|0.1|10" },
  { "stabilize.max-zoom", "0|1|1.2", "0.5" },
  { "stabilize.look-ahead", "0|0.05|0.2|-1" },
  { "log.location", "/dev/null", "missing/log.jsonl" },
  { "crops.width", "16|1|33" },
  { "crops.height", "16|1|9" },
  { "crops.batch-size", "2|1|5" },
  { "crops.template", "|2,2 12,2 7,12", "1,2,3" },
  { "batch.batch-size", "0|1|5" },
  { "batch.timeout", "18446744073709551615|0|1000000" },
  { "*.regions", "10,10,20,20||0,0,50%,50% 500,500,9,9 5,5,1,1", "1,2,3" },
  { "*.roi-type", "|face|face,car" },
  { "*.margin", "0|0.2|10" },
  { "*.width", "32|0|17" },
  { "*.height", "32|0|9" },
  { "*.mean", "0|0.5", "1,2,3|1,2" },
  { "*.std", "1|0.25", "1,2,3|0" },
  { "*.dtype", "float32|float16", "uint8" },
  { "*.max-last-buffer-repeat", "18446744073709551615|0|50000000" },
  { "stitch.location", "" },
  { "stitch.fov", "0|60|360" },
  { "stitch.yaw", "0|-30|180" },
  { "stitch.pitch", "0|-5|90" },
  { "stitch.roll", "0|10|180" },
  { "sink_?.lens", "auto|ordinary|fisheye", "dual-fisheye" },
  { "sink_1.matrix", "1,0,40,0,1,0|0.9,0.1,30,-0.05,1.1,2,0.001,0,1|1,0,-500,0,1,0",
      "0,0,0,0,0,0" },
  { "*.matrix", "1,0,0,0,1,0|0.9,0.1,4,-0.05,1.1,2,0.001,0,1|0.1,0,0,0,0.1,0", "0,0,0,0,0,0" },
  /* Behind some of the lenses above, no src-quad is valid. */
  { "*.src-quad", "", "0,0 1,1 2,2 3,3|x" },
  { "*.dst-quad", "|20%,10% 80%,10% 100%,90% 0%,90%", "0,0 1,1 2,2 3,3|0,0 9,9 9,0 0,9" },
  { "*.visible-point", "|50%,50%", "x" },
  { "*.video-direction", "identity|90r|180|vert|ul-lr|auto", "custom" },
  { "*.use-meta", "true|false" },
  /* A single corner counts in pixels, so some size of frame would make its quad invalid. */
  { "*-*-*-?", NULL },
  { "*color", "0xff000000|0x80123456" },
};

static const Row *
find_row (GstObject *owner, const GParamSpec *pspec)
{
  g_autofree char *name = g_strdup_printf ("%s.%s", GST_OBJECT_NAME (owner), pspec->name);

  for (const Row *row = rows; row < rows + G_N_ELEMENTS (rows); row++) {
    if (g_pattern_match_simple (row->pattern, name))
      return row;
  }
  if (!G_IS_PARAM_SPEC_BOOLEAN (pspec) && !G_IS_PARAM_SPEC_ENUM (pspec))
    g_error ("%s needs a row in " __FILE__, name);
  return NULL;
}

static gboolean
is_ours (const GParamSpec *pspec)
{
  return g_str_has_prefix (g_type_name (pspec->owner_type), "GstCudaVision")
      && !g_str_equal (pspec->name, "cuda-device-id");
}

/* Without `rand`, it takes the first. */
static void
set_one_of (GstObject *owner, const GParamSpec *pspec, const char *values, GRand *rand)
{
  g_auto (GStrv) split = g_strsplit (values, "|", -1);
  const int count = (int) g_strv_length (split);

  gst_util_set_object_arg (G_OBJECT (owner), pspec->name,
      count == 0 ? "" : split[rand ? g_rand_int_range (rand, 0, count) : 0]);
}

static void
change (GstObject *owner, GParamSpec *pspec, GRand *rand, gboolean may_be_unfit)
{
  const Row *row = find_row (owner, pspec);

  if (row) {
    const char *values =
        may_be_unfit && row->unfit && g_rand_boolean (rand) ? row->unfit : row->fit;

    if (values)
      set_one_of (owner, pspec, values, rand);
  } else if (!rand) {
    g_object_set_property (G_OBJECT (owner), pspec->name, g_param_spec_get_default_value (pspec));
  } else if (G_IS_PARAM_SPEC_BOOLEAN (pspec)) {
    g_object_set (owner, pspec->name, g_rand_boolean (rand), NULL);
  } else {
    const GEnumClass *choices = G_PARAM_SPEC_ENUM (pspec)->enum_class;

    g_object_set (owner, pspec->name,
        choices->values[g_rand_int_range (rand, 0, (int) choices->n_values)].value, NULL);
  }
}

/* Returns each element, and each sink pad of an aggregator. */
static GPtrArray *
list_owners (GstBin *pipeline)
{
  GPtrArray *owners = g_ptr_array_new_with_free_func (gst_object_unref);

  for (guint e = 0; e < G_N_ELEMENTS (every_element); e++) {
    GstElement *element = gst_bin_get_by_name (pipeline, every_element[e]);
    GstChildProxy *proxy = GST_IS_CHILD_PROXY (element) ? GST_CHILD_PROXY (element) : NULL;

    g_ptr_array_add (owners, element);
    for (guint i = 0; proxy && i < gst_child_proxy_get_children_count (proxy); i++)
      g_ptr_array_add (owners, gst_child_proxy_get_child_by_index (proxy, i));
  }
  return owners;
}

void
meddler_change_one (GstBin *pipeline, GRand *rand, gboolean may_be_unfit)
{
  g_autoptr (GPtrArray) owners = list_owners (pipeline);
  GstObject *owner = owners->pdata[g_rand_int_range (rand, 0, (int) owners->len)];
  guint count;
  g_autofree GParamSpec **pspecs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (owner), &count);
  GParamSpec *pspec = pspecs[g_rand_int_range (rand, 0, (int) count)];
  g_auto (GValue) value = G_VALUE_INIT;

  if (is_ours (pspec)) {
    change (owner, pspec, rand, may_be_unfit);
    g_object_get_property (G_OBJECT (owner), pspec->name, &value);
  }
}

void
meddler_calm_all (GstBin *pipeline)
{
  g_autoptr (GPtrArray) owners = list_owners (pipeline);

  for (guint i = 0; i < owners->len; i++) {
    GstObject *owner = owners->pdata[i];
    guint count;
    g_autofree GParamSpec **pspecs =
        g_object_class_list_properties (G_OBJECT_GET_CLASS (owner), &count);

    for (guint p = 0; p < count; p++) {
      if (is_ours (pspecs[p]))
        change (owner, pspecs[p], NULL, FALSE);
    }
  }
}

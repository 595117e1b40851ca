/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudadeshake is the stabiliser as one element: a bin of cudavisionupload, cudahomography,
 * cudastabilize and cudawarpperspective, and of an element that gives frames in the memory that
 * downstream prefers.
 *
 *   gst-launch-1.0 v4l2src ! cudadeshake ! videoconvert ! autovideosink
 */
#include "cuda/motion/register/tracker.h"
#include "gst/core/filter.h"
#include "gst/elements/elements.h"

/* The bin's last element. Like cudavisionupload, it leaves all the work to its base class. */
typedef struct {
  GstCudaVisionFilter parent;
  const GstCudaVisionPort *entry; /* where frames come into the bin */
} GstCudaVisionDeshakeExit;
typedef GstCudaVisionFilterClass GstCudaVisionDeshakeExitClass;

GType gst_cuda_vision_deshake_exit_get_type (void);
G_DEFINE_TYPE (GstCudaVisionDeshakeExit, gst_cuda_vision_deshake_exit, GST_TYPE_CUDA_VISION_FILTER)

/* Picks the memory that downstream lists first. If downstream accepts anything, as filesink does,
 * it gets the memory of the bin's input. */
static void
gst_cuda_vision_deshake_exit_fixate (
    GstCudaVisionFilter *filter, const GstCaps *input, GstCaps **choices)
{
  g_autoptr (GstCaps) wanted = gst_pad_peer_query_caps (filter->out.pad, NULL);
  g_autoptr (GstCaps) usable = gst_caps_intersect_full (wanted, *choices, GST_CAPS_INTERSECT_FIRST);

  gst_cuda_vision_caps_prefer_memory (choices,
      gst_caps_is_any (wanted) || gst_caps_is_empty (usable)
          ? ((GstCudaVisionDeshakeExit *) filter)->entry->memory
          : gst_cuda_vision_caps_get_memory (usable, 0));
}

static void
gst_cuda_vision_deshake_exit_class_init (GstCudaVisionDeshakeExitClass *klass)
{
  klass->fixate = gst_cuda_vision_deshake_exit_fixate;
  gst_cuda_vision_filter_class_add_pads (klass, gst_cuda_vision_caps_new_for_copies ());
}

static void
gst_cuda_vision_deshake_exit_init (GstCudaVisionDeshakeExit *self)
{
  self->parent.pixels = GST_CUDA_VISION_PIXELS_READ;
}

typedef enum { UPLOAD, HOMOGRAPHY, STABILIZE, WARP, EXIT, N_CHILDREN } Child;

/* gst_bin_get_by_name() is recursive, so these names must not collide with an application's. */
static const struct {
  const char *name;
  GType (*get_type) (void);
} children[N_CHILDREN] = {
  { "deshake-upload", gst_cuda_vision_upload_get_type },
  { "deshake-homography", gst_cuda_vision_homography_get_type },
  { "deshake-stabilize", gst_cuda_vision_stabilize_get_type },
  { "deshake-warp", gst_cuda_vision_warp_get_type },
  { "deshake-exit", gst_cuda_vision_deshake_exit_get_type },
};

enum { PROP_LOOK_AHEAD = 1, PROP_LOCK, PROP_DEVICE_ID };

/* Each property but `lock` is forwarded to the child's property of the same name. Its id is its
 * index plus 1. */
static const struct {
  const char *name;
  Child child;
} properties[] = {
  { "look-ahead", STABILIZE },
  { "lock", HOMOGRAPHY },
  { "cuda-device-id", UPLOAD },
  { "smoothing", STABILIZE },
  { "zoom", STABILIZE },
  { "max-zoom", STABILIZE },
  { "exclude", HOMOGRAPHY },
  { "mask-location", HOMOGRAPHY },
};

G_DECLARE_FINAL_TYPE (
    GstCudaVisionDeshake, gst_cuda_vision_deshake, GST, CUDA_VISION_DESHAKE, GstBin)

struct _GstCudaVisionDeshake {
  GstBin parent;
  GstElement *child[N_CHILDREN]; /* the bin owns them */
};

G_DEFINE_TYPE (GstCudaVisionDeshake, gst_cuda_vision_deshake, GST_TYPE_BIN)
GST_ELEMENT_REGISTER_DEFINE (
    cudadeshake, "cudadeshake", GST_RANK_NONE, gst_cuda_vision_deshake_get_type ())

static void
gst_cuda_vision_deshake_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstElement **child = GST_CUDA_VISION_DESHAKE (object)->child;

  if (id == PROP_LOCK) {
    g_object_set (child[HOMOGRAPHY], "mode",
        g_value_get_boolean (value) ? CUV_TRACK_FIRST : CUV_TRACK_PREVIOUS, NULL);
    return;
  }
  for (Child i = 0; i < N_CHILDREN; i++) {
    if (i == properties[id - 1].child || id == PROP_DEVICE_ID)
      g_object_set_property (G_OBJECT (child[i]), properties[id - 1].name, value);
  }
}

static void
gst_cuda_vision_deshake_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstElement *child = GST_CUDA_VISION_DESHAKE (object)->child[properties[id - 1].child];
  CuvTrackMode mode;

  if (id == PROP_LOCK) {
    g_object_get (child, "mode", &mode, NULL);
    g_value_set_boolean (value, mode == CUV_TRACK_FIRST);
  } else {
    g_object_get_property (G_OBJECT (child), properties[id - 1].name, value);
  }
}

/* A GParamSpec belongs to one class, so the bin needs copies. */
static GParamSpec *
copy_spec (GParamSpec *spec, gboolean is_look_ahead)
{
  const char *name = spec->name, *nick = g_param_spec_get_nick (spec);
  const char *blurb = g_param_spec_get_blurb (spec);

  if (G_IS_PARAM_SPEC_STRING (spec))
    return g_param_spec_string (name, nick, blurb, NULL, spec->flags);
  if (G_IS_PARAM_SPEC_INT (spec)) {
    const GParamSpecInt *whole = G_PARAM_SPEC_INT (spec);

    return g_param_spec_int (
        name, nick, blurb, whole->minimum, whole->maximum, whole->default_value, spec->flags);
  }

  const GParamSpecDouble *number = G_PARAM_SPEC_DOUBLE (spec);

  return g_param_spec_double (name, nick, blurb, number->minimum, number->maximum,
      is_look_ahead ? -1 : number->default_value, spec->flags);
}

static void
gst_cuda_vision_deshake_class_init (GstCudaVisionDeshakeClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  g_autoptr (GstCaps) on_device = gst_cuda_vision_caps_new_for_kernels ();
  g_autoptr (GstCaps) caps = gst_caps_new_empty ();

  object_class->set_property = gst_cuda_vision_deshake_set_property;
  object_class->get_property = gst_cuda_vision_deshake_get_property;

  for (guint id = 1; id <= G_N_ELEMENTS (properties); id++) {
    g_autoptr (GTypeClass) owner =
        g_type_class_ref (children[properties[id - 1].child].get_type ());

    g_object_class_install_property (object_class, id,
        id == PROP_LOCK ? g_param_spec_boolean ("lock", "Lock",
            "Hold the first view, for a camera that is meant to stand still", FALSE,
            GST_CUDA_VISION_PARAM_LIVE)
                        : copy_spec (g_object_class_find_property (
                                         G_OBJECT_CLASS (owner), properties[id - 1].name),
                            id == PROP_LOOK_AHEAD));
  }

  for (guint i = 0; i < gst_caps_get_size (on_device); i++) {
    caps = gst_cuda_vision_caps_add (
        caps, gst_caps_get_structure (on_device, i), GST_CUDA_VISION_CAPS_ANY_MEMORY);
  }
  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (
      element_class, gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_add_pad_template (
      element_class, gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
  gst_element_class_set_static_metadata (element_class, "CUDA video stabilizer",
      "Filter/Effect/Video/Hardware", "Removes camera shake and the wobble of a rolling shutter",
      GST_CUDA_VISION_AUTHOR);
}

static void
add_ghost_pad (GstCudaVisionDeshake *self, Child child, const char *name)
{
  g_autoptr (GstPad) target = gst_element_get_static_pad (self->child[child], name);

  gst_element_add_pad (GST_ELEMENT (self),
      gst_ghost_pad_new_from_template (
          name, target, gst_element_get_pad_template (GST_ELEMENT (self), name)));
}

static void
gst_cuda_vision_deshake_init (GstCudaVisionDeshake *self)
{
  /* They are made by type, since nvcodec may have registered the same names. */
  for (Child i = 0; i < N_CHILDREN; i++) {
    self->child[i] = g_object_new (children[i].get_type (), "name", children[i].name, NULL);
    gst_bin_add (GST_BIN (self), self->child[i]);
    if (i > 0)
      gst_element_link_pads_full (
          self->child[i - 1], "src", self->child[i], "sink", GST_PAD_LINK_CHECK_NOTHING);
  }
  g_object_set (self->child[HOMOGRAPHY], "mode", CUV_TRACK_PREVIOUS, NULL);
  g_object_set (self->child[STABILIZE], "look-ahead", -1.0, "lock", TRUE, NULL);
  g_object_set (self->child[WARP], "use-meta", TRUE, NULL);
  ((GstCudaVisionDeshakeExit *) self->child[EXIT])->entry =
      &GST_CUDA_VISION_FILTER (self->child[UPLOAD])->in;
  add_ghost_pad (self, UPLOAD, "sink");
  add_ghost_pad (self, EXIT, "src");
}

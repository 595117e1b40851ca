/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/lens-event.h"

#include "cuda/text/refuse.h"
#include "gst/common/format.h"
#include "gst/meta/element-geometry.h"

#define EVENT_NAME "GstCudaVisionLens"

/* This ends the search in a pipeline that has a loop. */
#define MAX_LINKS 1000

GstEvent *
gst_cuda_vision_lens_event_new (const CuvLensParams *params, CuvSize size)
{
  GstStructure *fields = gst_structure_new (
      EVENT_NAME, "width", G_TYPE_INT, size.width, "height", G_TYPE_INT, size.height, NULL);

  gst_cuda_vision_lens_fields_write (fields, params);
  return gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM_STICKY, fields);
}

gboolean
gst_cuda_vision_is_lens_event (GstEvent *event)
{
  return GST_EVENT_TYPE (event) == GST_EVENT_CUSTOM_DOWNSTREAM_STICKY
      && gst_event_has_name (event, EVENT_NAME);
}

static GstEvent *
get_event (GstPad *pad)
{
  for (guint i = 0;; i++) {
    GstEvent *event = gst_pad_get_sticky_event (pad, GST_EVENT_CUSTOM_DOWNSTREAM_STICKY, i);

    if (!event || gst_cuda_vision_is_lens_event (event))
      return event;
    gst_event_unref (event);
  }
}

static gboolean
has_event (GstPad *pad)
{
  g_autoptr (GstEvent) event = pad ? get_event (pad) : NULL;

  return event != NULL;
}

/* Returns the sink pad that feeds `src`, or NULL for a source. Of several, it is the one with the
 * same stream, or in a mixer one with a lens. */
static GstPad *
get_input (GstPad *src)
{
  GstIterator *links = gst_pad_iterate_internal_links (src);
  g_autofree char *stream = gst_pad_get_stream_id (src);
  GValue item = G_VALUE_INIT;
  GstPad *input = NULL;
  int best = -1;

  while (links && gst_iterator_next (links, &item) == GST_ITERATOR_OK) {
    GstPad *pad = g_value_get_object (&item);
    g_autofree char *own = gst_pad_get_stream_id (pad);
    const int rank = 2 * (g_strcmp0 (own, stream) == 0) + has_event (pad);

    if (rank > best)
      gst_object_replace ((GstObject **) &input, GST_OBJECT (pad));
    best = MAX (best, rank);
    g_value_unset (&item);
  }
  g_clear_pointer (&links, gst_iterator_free);
  return input;
}

/* What lies between cudalens and a pad at present. */
typedef struct {
  gboolean has_lens;    /* FALSE if cudalens is gone: a sticky event outlives a change of links */
  gboolean has_changed; /* the route has changed while the frame was queued */
  char *obstacle;       /* the name of the nearest element that the lens cannot pass, or NULL */
  GstCudaVisionGeometry geometry;
} Route;

static gboolean
have_same_stream (GstPad *a, GstPad *b)
{
  g_autofree char *first = gst_pad_get_stream_id (a);
  g_autofree char *second = gst_pad_get_stream_id (b);

  return g_strcmp0 (first, second) == 0;
}

/* Goes upstream from `sink`, whose frame has that size, to the cudalens that sent the event. */
static Route
trace (GstPad *sink, CuvSize size)
{
  Route route = { TRUE, .geometry = { CUV_MATRIX_IDENTITY, size } };
  g_autoptr (GstPad) pad = gst_object_ref (sink);

  for (int i = 0; pad && i < MAX_LINKS; i++) {
    g_autoptr (GstPad) src = gst_pad_get_peer (pad);

    route.has_changed |= src && !route.obstacle && !have_same_stream (src, sink);
    route.has_lens = has_event (src);
    if (!route.has_lens)
      break;

    g_autoptr (GstElement) element = gst_pad_get_parent_element (src);

    gst_object_unref (pad);
    pad = get_input (src);
    if (element && g_str_equal (G_OBJECT_TYPE_NAME (element), "GstCudaVisionLens"))
      break;

    /* The pads on a bin's boundary only pass frames on. */
    if (route.obstacle || (pad && GST_IS_PROXY_PAD (src)))
      continue;

    const GstCudaVisionGeometryState state = element && pad
        ? gst_cuda_vision_geometry_extend (&route.geometry, element, pad, src)
        : GST_CUDA_VISION_GEOMETRY_UNKNOWN;

    route.has_changed |= state == GST_CUDA_VISION_GEOMETRY_CHANGED;
    if (state != GST_CUDA_VISION_GEOMETRY_KNOWN)
      route.obstacle = gst_object_get_name (element ? GST_OBJECT (element) : GST_OBJECT (src));
  }
  return route;
}

/* A pad remembers the geometry of its last frame, for the next ones of that stream and size. */
typedef struct {
  guint32 stream; /* the sequence number of the event that started it */
  CuvSize size;
  GstCudaVisionGeometry geometry;
} LastRoute;

static void
recall_or_remember (GstPad *sink, CuvSize size, Route *route)
{
  const GQuark key = g_quark_from_static_string (EVENT_NAME);
  g_autoptr (GstEvent) start = gst_pad_get_sticky_event (sink, GST_EVENT_STREAM_START, 0);
  const guint32 stream = start ? gst_event_get_seqnum (start) : GST_SEQNUM_INVALID;
  const LastRoute *last = g_object_get_qdata (G_OBJECT (sink), key);

  if (route->has_changed && last && last->stream == stream && cuv_size_equal (last->size, size)) {
    g_free (route->obstacle);
    *route = (Route){ TRUE, .geometry = last->geometry };
  } else if (route->has_lens && !route->obstacle) {
    const LastRoute now = { stream, size, route->geometry };

    g_object_set_qdata_full (G_OBJECT (sink), key, g_memdup2 (&now, sizeof now), g_free);
  }
}

gboolean
gst_cuda_vision_lens_find (GstPad *sink, GstBuffer *buffer, const GstVideoInfo *info,
    CuvLensParams *params, GError **error)
{
  *params = gst_cuda_vision_lens_meta_get (buffer, info);
  if (params->model != CUV_LENS_NONE)
    return TRUE;

  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, buffer);
  g_autoptr (GstEvent) event = sink ? get_event (sink) : NULL;
  CuvSize size = { visible.w, visible.h };
  Route route = { FALSE };

  if (event) {
    route = trace (sink, size);
    recall_or_remember (sink, size, &route);
  }

  g_autofree char *obstacle = route.obstacle;

  if (!route.has_lens) {
    return !gst_buffer_get_custom_meta (buffer, GST_CUDA_VISION_LENS_META_NAME)
        || REFUSE (error,
            "The lens meta is incomplete, or could not follow a change of the frame. Attach it, or "
            "put cudalens, after the element that changes the frame");
  }
  if (obstacle) {
    return REFUSE (error,
        "The lens cannot follow the picture through %s. Put that element after the warp, or put "
        "cudalens after it with a calibration of its output",
        obstacle);
  }

  const GstStructure *fields = gst_event_get_structure (event);

  *params = gst_cuda_vision_lens_fields_read (fields);
  if (!gst_structure_get (
          fields, "width", G_TYPE_INT, &size.width, "height", G_TYPE_INT, &size.height, NULL)
      || !cuv_size_equal (size, route.geometry.input)) {
    return REFUSE (error,
        "The frame's size has changed since cudalens, in a way that the lens cannot follow. Put "
        "cudalens after the element that changes it, with a calibration of its output");
  }
  cuv_lens_move (params, &route.geometry.matrix);
  return TRUE;
}

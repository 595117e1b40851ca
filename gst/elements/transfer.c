/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudaupload and cudadownload, also known as cudavisionupload and cudavisiondownload.
 *
 *   gst-launch-1.0 videotestsrc ! cudavisionupload ! cudavisiondownload ! videoconvert \
 *       ! autovideosink
 *
 * The base class brings every frame to the memory that was negotiated, so the two differ only in
 * the memory that they ask for. Like nvcodec's, both pass on a frame that is already there. */
#include "gst/core/filter.h"
#include "gst/elements/elements.h"

GST_DEBUG_CATEGORY_STATIC (upload_debug);
GST_DEBUG_CATEGORY_STATIC (download_debug);

typedef GstCudaVisionFilter GstCudaVisionUpload, GstCudaVisionDownload;
typedef GstCudaVisionFilterClass GstCudaVisionUploadClass, GstCudaVisionDownloadClass;

GType gst_cuda_vision_download_get_type (void);

G_DEFINE_TYPE (GstCudaVisionUpload, gst_cuda_vision_upload, GST_TYPE_CUDA_VISION_FILTER)
G_DEFINE_TYPE (GstCudaVisionDownload, gst_cuda_vision_download, GST_TYPE_CUDA_VISION_FILTER)

static void
log_memories (GstCudaVisionFilter *self)
{
  gboolean uploads = G_TYPE_CHECK_INSTANCE_TYPE (self, gst_cuda_vision_upload_get_type ());

  GST_CAT_INFO_OBJECT (uploads ? upload_debug : download_debug, self,
      "from %" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, gst_caps_get_features (self->in.caps, 0),
      gst_caps_get_features (self->out.caps, 0));
}

static void
set_up_class (GstCudaVisionFilterClass *klass, GstCudaVisionCapsMemory destination,
    const char *name, const char *description)
{
  klass->preferred_memory = destination;
  klass->configure = log_memories;
  gst_cuda_vision_filter_class_add_pads (klass, gst_cuda_vision_caps_new_for_copies ());
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), name, "Filter/Video/Hardware",
      description, GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_vision_upload_class_init (GstCudaVisionUploadClass *klass)
{
  GST_DEBUG_CATEGORY_INIT (upload_debug, "cudavisionupload", 0, "Uploads");
  set_up_class (klass, GST_CUDA_VISION_CAPS_OURS, "CUDA vision uploader",
      "Copies video frames to an NVIDIA GPU");
}

static void
gst_cuda_vision_upload_init (GstCudaVisionUpload *self)
{
  self->pixels = GST_CUDA_VISION_PIXELS_READ;
}

static void
gst_cuda_vision_download_class_init (GstCudaVisionDownloadClass *klass)
{
  GST_DEBUG_CATEGORY_INIT (download_debug, "cudavisiondownload", 0, "Downloads");
  set_up_class (klass, GST_CUDA_VISION_CAPS_SYSTEM, "CUDA vision downloader",
      "Copies video frames from an NVIDIA GPU to system memory");
}

static void
gst_cuda_vision_download_init (GstCudaVisionDownload *self)
{
  self->pixels = GST_CUDA_VISION_PIXELS_READ;
}

/* nvcodec registers the short names too, and the plugin that loads last gets them. A type knows
 * only one factory, so each short name has an empty subtype. */
static gboolean
register_both_names (GstPlugin *plugin, const char *name, const char *short_name, GType type)
{
  GTypeQuery query;

  g_type_query (type, &query);

  g_autofree char *type_name = g_strconcat (query.type_name, "Alias", NULL);
  GType alias = g_type_register_static_simple (
      type, type_name, query.class_size, NULL, query.instance_size, NULL, 0);

  return gst_element_register (plugin, name, GST_RANK_NONE, type)
      && gst_element_register (plugin, short_name, GST_RANK_NONE, alias);
}

static gboolean
register_upload (GstPlugin *plugin)
{
  return register_both_names (
      plugin, "cudavisionupload", "cudaupload", gst_cuda_vision_upload_get_type ());
}

static gboolean
register_download (GstPlugin *plugin)
{
  return register_both_names (
      plugin, "cudavisiondownload", "cudadownload", gst_cuda_vision_download_get_type ());
}

GST_ELEMENT_REGISTER_DEFINE_CUSTOM (cudavisionupload, register_upload)
GST_ELEMENT_REGISTER_DEFINE_CUSTOM (cudavisiondownload, register_download)

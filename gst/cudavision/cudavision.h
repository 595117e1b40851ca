/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The C API of the cudavision plugin (pkg-config: gstreamer-cudavision-1.0).
 *
 * Call gst_init() first. The plugin is found through GStreamer's registry and loaded on first use.
 * It must have the same version as this library.
 *
 * Any thread may call any function. No function needs a CUDA context to be current, or changes
 * which one is. On failure a function returns FALSE or NULL, and sets an error in the domain
 * GST_CUDA_VISION_ERROR.
 *
 * A `stream` is a CUstream or cudaStream_t of the GPU's primary context, which is the one that the
 * CUDA runtime uses. NULL is the legacy default stream, however the caller was compiled, and
 * CU_STREAM_PER_THREAD is the calling thread's stream. A stream need only exist during the call.
 * The CPU back end ignores streams: its work has finished when a buffer arrives, and its pointers
 * are host pointers.
 *
 * Coordinates are OpenCV's: x runs right, y runs down, and pixel centres are at integers. They are
 * relative to the visible region, which is the frame's crop meta, or else the whole frame. */
#pragma once

#include <gst/video/video.h>

G_BEGIN_DECLS

#define GST_CUDA_VISION_API __attribute__ ((visibility ("default")))

#define GST_CAPS_FEATURE_MEMORY_CUDA_VISION "memory:CUDAVisionMemory"

/* The device ID of the CPU back end. */
#define GST_CUDA_VISION_DEVICE_CPU (-1)

/* Pass this as a `stream` to mean every stream of the context. gst_cuda_vision_view_begin() then
 * blocks until the buffer is ready. gst_cuda_vision_view_end() covers all work queued in the
 * context so far, and blocks only if the driver is older than CUDA 12.5. */
#define GST_CUDA_VISION_ALL_STREAMS ((gpointer) G_MAXSIZE)

#define GST_CUDA_VISION_ERROR (gst_cuda_vision_error_quark ())

typedef enum {
  GST_CUDA_VISION_ERROR_PLUGIN = 0,        /* the plugin is missing, or has another version */
  GST_CUDA_VISION_ERROR_NO_META = 1,       /* the meta is absent, incomplete or stale */
  GST_CUDA_VISION_ERROR_NOT_ON_DEVICE = 2, /* the buffer is in system memory or in nvcodec's */
  GST_CUDA_VISION_ERROR_INVALID = 3,       /* the arguments do not fit the buffer or each other */
  GST_CUDA_VISION_ERROR_DEVICE = 4,        /* there is no such GPU, or a CUDA call failed */
} GstCudaVisionError;

GST_CUDA_VISION_API GQuark gst_cuda_vision_error_quark (void);

/* A keypoint, with the memory layout of cv::KeyPoint. */
typedef struct {
  gfloat x, y;
  gfloat size;  /* diameter in pixels */
  gfloat angle; /* degrees in [0, 360), from +x towards +y */
  gfloat response;
  gint32 octave;    /* from 0, or -1 for the frame that SIFT has doubled */
  gint32 laplacian; /* +1 for a dark blob, -1 for a bright one */
} GstCudaVisionKeypoint;

typedef struct {
  guint count;
  gboolean truncated;     /* weaker keypoints were left out */
  guint descriptor_size;  /* floats per descriptor: a multiple of 32 up to 256, or 0 */
  GstBuffer *keypoints;   /* an array of `count` GstCudaVisionKeypoint, strongest first */
  GstBuffer *descriptors; /* an array of `count` * `descriptor_size` floats */

  /* "surf" or "sift". It belongs to the meta, and is NULL if that names no detector. */
  const gchar *detector;

  /* A byte for each pixel, without padding: 0 where the detector ignored it, and otherwise 255. It
   * is NULL if no pixel was ignored. Frames share it, so do not write to it. */
  GstBuffer *mask;
  /* All the meta's fields, such as the detector's settings. They belong to the meta. */
  const GstStructure *fields;
  gint width, height; /* of the visible region; 0 if the meta does not say */

  gpointer _gst_reserved[GST_PADDING_LARGE - 3 - 2 * sizeof (gint) / sizeof (gpointer)];
} GstCudaVisionFeaturesInfo;

/* Reads GstCudaVisionFeaturesMeta. The buffers belong to the meta: take a reference to keep
 * them after the frame or the pipeline is gone. Map them to read them on the CPU, or make a view to
 * read them on the device. Each may be NULL if it would be empty. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_read_features (
    GstBuffer *buffer, GstCudaVisionFeaturesInfo *features, GError **error);

typedef enum {
  GST_CUDA_VISION_REFERENCE_PREVIOUS = 0,   /* the previous frame; the default */
  GST_CUDA_VISION_REFERENCE_EARLIER = 1,    /* an older frame, since later ones were skipped */
  GST_CUDA_VISION_REFERENCE_FIXED = 2,      /* one picture for all frames */
  GST_CUDA_VISION_REFERENCE_STABILIZED = 3, /* the steady view of cudastabilize */
} GstCudaVisionReferenceKind;

typedef struct {
  gboolean valid;
  gdouble matrix[9]; /* row-major; maps this frame to the reference */
  guint matches, inliers;
  gdouble error; /* the inliers' RMS error, in the reference's pixels */
  gint reference_width, reference_height;
  gdouble uncertainty; /* the expected error at the corners, in the frame's pixels */
  gdouble coverage;    /* the share of the overlap that supports the result, from 0 to 1 */

  /* The frame is not valid and begins a new shot. It is FALSE if the frame shows too little to
   * tell, or if the reference is not a previous or earlier frame. */
  gboolean cut;
  GstCudaVisionReferenceKind reference_kind;
  gint reference_par_n, reference_par_d; /* the reference's pixel aspect ratio, or 0/0 */
  guint64 sequence;                      /* counts frames from 1; 0 if not known */
  /* A byte for each keypoint, 1 for an inlier, or NULL. It belongs to the meta. */
  GstBuffer *inlier_flags;

  gpointer _gst_reserved[GST_PADDING_LARGE - 1 - 5 * sizeof (gdouble) / sizeof (gpointer)];
} GstCudaVisionHomographyInfo;

/* Reads GstCudaVisionHomographyMeta. This also succeeds for a frame that did not match the
 * reference, so check `valid`. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_read_homography (
    GstBuffer *buffer, GstCudaVisionHomographyInfo *homography, GError **error);

typedef enum {
  GST_CUDA_VISION_LENS_PINHOLE = 0,
  GST_CUDA_VISION_LENS_FISHEYE = 1,
  GST_CUDA_VISION_LENS_UNIFIED = 2,          /* the distortion is xi, k1, k2, p1, p2 */
  GST_CUDA_VISION_LENS_DOUBLE_SPHERE = 3,    /* xi, alpha */
  GST_CUDA_VISION_LENS_EXTENDED_UNIFIED = 4, /* alpha, beta */
} GstCudaVisionLensModel;

typedef enum {
  GST_CUDA_VISION_PROJECTION_PERSPECTIVE = 0,
  GST_CUDA_VISION_PROJECTION_CYLINDRICAL = 1,
  GST_CUDA_VISION_PROJECTION_EQUIRECTANGULAR = 2,
} GstCudaVisionProjection;

/* The arguments of OpenCV's initUndistortRectifyMap(). The matrices are row-major. */
typedef struct {
  GstCudaVisionLensModel model;
  GstCudaVisionProjection projection;
  gdouble camera_matrix[9];
  gdouble distortion[14]; /* padded with zeros */
  gdouble rotation[9], new_camera_matrix[9];

  gpointer _gst_reserved[GST_PADDING_LARGE];
} GstCudaVisionLensInfo;

/* Reads GstCudaVisionLensMeta. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_read_lens (
    GstBuffer *buffer, GstCudaVisionLensInfo *lens, GError **error);

/* Attaches the meta `name` with a copy of `fields` to a writable buffer, in place of any earlier
 * one. `name` is "GstCudaVisionFeaturesMeta", "GstCudaVisionHomographyMeta" or
 * "GstCudaVisionLensMeta", and the structure's own name does not matter. Fields that the elements
 * could not use, such as a singular matrix, are an error and leave the buffer unchanged. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_attach_meta (
    GstBuffer *buffer, const gchar *name, const GstStructure *fields, GError **error);

/* How a frame or tensor was made from the warp's input. It is plain data, which may be copied and
 * outlives the buffer. Its fields are for reading. */
typedef struct {
  /* Row-major; maps the input to the output, with a positive w on the side of the horizon that is
   * shown. With `has_lens` it starts from the ideal picture, and it leaves out the small
   * displacements of a stabiliser's mesh, so use the functions below. */
  gdouble matrix[9];
  gboolean has_lens;
  gint input_width, input_height, output_width, output_height;

  gdouble _gst_private[96];
} GstCudaVisionWarpInfo;

typedef enum {
  GST_CUDA_VISION_TO_INPUT = 0,
  GST_CUDA_VISION_TO_OUTPUT = 1,
} GstCudaVisionWarpDirection;

/* Reads GstCudaVisionWarpMeta, which describes the last warp that the buffer went through. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_read_warp (
    GstBuffer *buffer, GstCudaVisionWarpInfo *warp, GError **error);

/* Moves `count` points, each x and y, in place. They may lie outside the pictures. A point beyond
 * the horizon, or where the lens shows nothing, becomes NaN. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_warp_points (const GstCudaVisionWarpInfo *warp,
    GstCudaVisionWarpDirection direction, gdouble *points, gsize count, GError **error);

/* Moves `count` boxes, each left, top, right and bottom, in place. Unlike points, boxes have pixel
 * edges at integers, as detectors give them: a whole frame is 0, 0, width, height. The result
 * bounds the part of the box that both pictures show, and is NaN if there is none. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_warp_boxes (const GstCudaVisionWarpInfo *warp,
    GstCudaVisionWarpDirection direction, gdouble *boxes, gsize count, GError **error);

typedef struct {
  guint count; /* of the slots that are in use, which come first */
  guint size;  /* of the batch: N of the tensor */

  gpointer _gst_reserved[GST_PADDING];
} GstCudaVisionBatchInfo;

/* Reads GstCudaVisionBatchMeta, which cudabatchtensor and cudacroptensor attach. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_read_batch (
    GstBuffer *buffer, GstCudaVisionBatchInfo *batch, GError **error);

typedef struct {
  gint pad;         /* the N of cudabatchtensor's sink_N, or -1 for a crop */
  gint region;      /* a crop's index among the frame's chosen regions, or -1 for a camera */
  GQuark label;     /* the region's, or 0 */
  gint id;          /* the region's, or 0 */
  GstClockTime pts; /* the frame's own */

  /* With keep-frames, the frame on the device; otherwise NULL. It belongs to the meta. */
  GstSample *sample;

  GstCudaVisionWarpInfo warp; /* from the frame to the slot */

  gpointer _gst_reserved[GST_PADDING];
} GstCudaVisionSlotInfo;

/* Reads one slot of that meta. `index` is less than the count. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_read_slot (
    GstBuffer *buffer, guint index, GstCudaVisionSlotInfo *slot, GError **error);

/* Adds a GstVideoRegionOfInterestMeta to a writable buffer, and with GStreamer 1.24 and later also
 * an analytics detection. `box` is left, top, right and bottom in the visible region, with pixel
 * edges at integers, and is rounded outwards. `landmarks` has x and y of up to 128 points, and may
 * be NULL if there are none. `label` may be NULL. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_add_region (GstBuffer *buffer, const gdouble box[4],
    const gchar *label, gint id, const gdouble *landmarks, guint n_landmarks, GError **error);

/* The addresses and layout of a buffer on the device. Only the library allocates views, since later
 * versions may add fields at the end. The values stay the same for the life of the view. */
typedef struct {
  gint device_id;   /* the GPU's ordinal, or GST_CUDA_VISION_DEVICE_CPU */
  gpointer context; /* the GPU's primary CUcontext, or NULL on the CPU */

  GstVideoFormat format; /* GST_VIDEO_FORMAT_UNKNOWN for plain bytes */
  gint width, height;    /* of the visible region; 0 for plain bytes */

  guint n_planes;
  gpointer data[4];   /* the device address of each plane's top left sample */
  gsize pitch[4];     /* bytes from one row to the next */
  gsize row_bytes[4]; /* bytes of a row that hold samples */
  gsize rows[4];
} GstCudaVisionView;

/* Makes a view of a frame. If `info` is NULL, it views plain bytes, such as descriptors, as one
 * plane with one row. The view holds a reference to the buffer, and may outlive the pipeline. If
 * the CPU has written to the buffer, this uploads those bytes and waits for that.
 *
 * With GST_MAP_WRITE in `flags`, the buffer must be writable. Its pixels are preserved, and are
 * first copied if another buffer shares them. Free such a view before you pass the buffer on. */
GST_CUDA_VISION_API GstCudaVisionView *gst_cuda_vision_view_new (
    GstBuffer *buffer, const GstVideoInfo *info, GstMapFlags flags, GError **error);

/* Call this before you queue work that uses the view. Work queued on `stream` from now on waits for
 * pending writes to the buffer, and in a view for writing also for pending reads. The CPU does not
 * wait. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_view_begin (
    GstCudaVisionView *view, gpointer stream, GError **error);

/* Call this after you have queued that work. The buffer is not reused until the work queued on
 * `stream` so far has finished. In a view for writing, later readers wait for it too. The CPU does
 * not wait.
 *
 * A view can be begun and ended any number of times. Several streams may read at once, but in a
 * view for writing only one stream at a time may be between its begin and its end. */
GST_CUDA_VISION_API gboolean gst_cuda_vision_view_end (
    GstCudaVisionView *view, gpointer stream, GError **error);

/* Frees the view, which may be NULL. Work whose end was called may still be running. If there were
 * more begins than ends, this first calls end on GST_CUDA_VISION_ALL_STREAMS. */
GST_CUDA_VISION_API void gst_cuda_vision_view_free (GstCudaVisionView *view);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaVisionView, gst_cuda_vision_view_free)

/* Wraps the `size` bytes of device memory at `data` in a new buffer, without a copy. Push the
 * buffer with caps that have GST_CAPS_FEATURE_MEMORY_CUDA_VISION. The strides and offsets of `info`
 * locate the planes, and need only be aligned to one sample. Elements read the frame after the work
 * queued on `stream` so far has finished.
 *
 * `flags` is GST_MEMORY_FLAG_READONLY, or 0 to let elements such as the overlay draw in place.
 *
 * The memory must stay valid and unchanged until `notify` is called. The thread that drops the last
 * reference calls it, after waiting for all the plugin's work on the memory. `notify` may be NULL,
 * and is not called if this function fails. */
GST_CUDA_VISION_API GstBuffer *gst_cuda_vision_wrap_frame (GstMemoryFlags flags, gint device_id,
    gpointer data, gsize size, const GstVideoInfo *info, gpointer stream, gpointer user_data,
    GDestroyNotify notify, GError **error);

G_END_DECLS

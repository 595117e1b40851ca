/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of the benchmark. docs/performance.md describes the methods. */
#pragma once

#include "cuda/features/surf/surf.h"
#include "cuda/render/warp/tensor.h"
#include "cuda/render/warp/warp.h"
#include "cuda/runtime/block.h"
#include "cuda/runtime/context.h"
#include "cuda/runtime/copy.h"
#include "tests/kernels/picture.h"

typedef struct {
  CuvDevice *device;
  CuvStream *stream;
  const char *frames; /* the folder of the detectors' frames */
  const char *plugin; /* the file */
  CuvBlock *scratch;  /* for the warp */
  gboolean has_npp;
} Bench;

/* report.c */

typedef struct {
  double us;
  double peer_us;   /* 0 if there is none */
  const char *peer; /* a static string */
  double copy_us;   /* a device copy of the frame, or 0 */
  double mib;       /* for cases that measure memory and not time */
} Figures;

void report_select (char **patterns);
gboolean report_wants (const char *name);
/* The patterns themselves, or NULL if there are none. */
char **report_get_selection (void);
void report_add (const char *name, Figures figures, const char *note_format, ...)
    G_GNUC_PRINTF (3, 4);
void report_skip (const char *name, const char *why);
void report_summarize (void);
gboolean report_save (const char *path, const char *commit, const char *gpu, GError **error);

/* timing.c */

typedef void (*Work) (Bench *bench, int index, gpointer data);

/* Sorts the values. */
double percentile (double *values, int count, double share);
double now_us (void);

/* The device's time for one call of `work`, which queues on the bench's stream. */
double time_on_device (Bench *bench, Work work, gpointer data);
void queue_copy (Bench *bench, CuvBlock *to, CuvBlock *from);

/* A function that the plugin has no use for. */
gpointer find_in_driver (const char *symbol);
/* The memory in use on the whole GPU. */
double count_used_mib (void);

/* frames.c */

typedef struct {
  GPtrArray *src, *dst;
  CuvWarpParams params;
} Frames;

/* Pictures of noise. Their alpha is noise too, unless they are `opaque`. */
GPtrArray *pool_new (Bench *bench, GstVideoFormat format, CuvSize size, gboolean opaque);
const Picture *pool_pick (const GPtrArray *pool, int index);

/* Work on Frames. NPP's is linear in place of area. */
void warp_frames (Bench *bench, int index, gpointer data);
void warp_frames_with_npp (Bench *bench, int index, gpointer data);

/* npp.c */

gboolean npp_open (Bench *bench);
/* `map` leads from output to input. NV12 is not taken. */
void npp_warp (const Picture *dst, const Picture *src, const double *map, int interpolation);
/* For pictures of one plane. `table` holds all x, and then all y, as floats without padding. */
void npp_remap (const Picture *dst, const Picture *src, const float *table);
/* Times affine warps of RGB pictures of one size, one for each slot, into bytes of the tensor. */
double npp_time_batch (
    Bench *bench, const CuvTensor *tensor, const Picture **sources, const CuvMatrix *maps);

/* pipeline.c */

/* Loads our plugin, once. */
void load_plugin (const Bench *bench);
GstElement *parse_pipeline (const Bench *bench, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* Adds a source of NV12 1080p to a launch line. Its frame is uploaded once, and then repeated. */
void append_still_camera (GString *line, int frames);
/* Sends the frame through the element called "source", a GstAppSrc. */
void push_frame (GstElement *pipeline, GstBuffer *frame);
void probe (GstElement *pipeline, const char *element, const char *pad,
    GstPadProbeCallback callback, gpointer data);
/* A probe that stores each frame's inliers in a guint. A frame without any ends the benchmark. */
GstPadProbeReturn count_inliers (GstPad *pad, GstPadProbeInfo *info, gpointer inliers);
/* Waits for the end of the stream. */
void finish_pipeline (GstElement *pipeline);
void free_pipeline (GstElement *pipeline);

typedef struct {
  int warm_up, frames;
} Span;

/* Plays a pipeline to its end, and frees it. Gives the mean time of the span's frames at the
 * element's pad "src", with the device's work on them. A pipeline that stalls is a failure. */
gboolean time_pipeline (
    Bench *bench, GstElement *pipeline, const char *element, Span span, double *us, GError **error);

/* A frame in pageable memory, with that luma and no colour. The rows must have no padding. */
GstBuffer *to_nv12 (Bench *bench, const Picture *gray);

/* The scene as such a frame of a shaking camera. The shake repeats after SHAKE_CYCLE frames. */
#define SHAKE_CYCLE 30
GstBuffer *shake_camera (Bench *bench, const Picture *scene, int index);

/* load_frame() as a sample. */
GstSample *load_sample (const Bench *bench, const char *name, int width, int height);

/* nvcodec.c */

/* Also gives their upload the name "nvcodecupload", since both plugins register its own. */
gboolean load_nvcodec (void);

/* main-pipeline.c */

typedef struct {
  int width, height;
  int frames, rate; /* -1 frames never end */
  int threshold;
} MainSetting;

/* A live source of the photograph, and the main pipeline from the element "up" to "down". */
GstElement *main_pipeline_new (Bench *bench, GBytes *gray, MainSetting setting);

/* features.c */

typedef struct {
  guint count;
  CuvBlock *keypoints, *descriptors;
} Features;

/* The blocks are used again if they are large enough. */
void features_reserve (Bench *bench, Features *features, guint count, gsize descriptor_size);
void features_clear (Features *features);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Features, features_clear)

/* surf.c */

/* Waits for them. */
void find_features (Bench *bench, CuvSurf *surf, const Picture *frame, const CuvSurfParams *params,
    Features *features);

/* The cases. */

void bench_warp (Bench *bench);
void bench_everyday (Bench *bench);
void bench_interlaced (Bench *bench);
void bench_sift (Bench *bench);
void bench_stitch (Bench *bench);
void bench_calibration (Bench *bench);
void bench_surf (Bench *bench);
void bench_homography (Bench *bench);
void bench_matching (Bench *bench);
void bench_search (Bench *bench);
void bench_transfers (Bench *bench);
void bench_nvcodec (Bench *bench);
void bench_stitch_pipeline (Bench *bench);
void bench_batch (Bench *bench);
void bench_crowd (Bench *bench);
void bench_main_pipeline (Bench *bench);
void bench_live (Bench *bench);
void bench_registration (Bench *bench);
void bench_tracking (Bench *bench);
void bench_host (Bench *bench);
void bench_stabilize (Bench *bench);

/* The gray frame of that size, or NULL after reporting `name` as skipped. */
GBytes *load_frame (const Bench *bench, const char *name, int width, int height);
/* A GRAY8 picture of a loaded frame. */
Picture *upload_frame (Bench *bench, GBytes *pixels, int width, int height);
void keystone_map (double width, double height, double *map);

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Live settings: the rules for properties that may change while an element or a pad, the owner, is
 * streaming.
 *
 * 1. An invalid value before the first frame is an error. Later it is one warning, and the last
 *    good value stays. g_object_set() cannot fail, so the error waits for live_check().
 * 2. Properties that are set in one g_object_set() take effect on the same frame, if the owner has
 *    a publish function, and its frames read only the copy which that function makes.
 * 3. If a file cannot be used, its property reverts to the last good path.
 *
 *   set_property:  gst_cuda_vision_live_begin_set (&self->live);
 *                  parse_size (&self->properties.size, value, &error);
 *                  gst_cuda_vision_live_end_set (&self->live, pspec, error);
 *   publish:       self->settings = self->properties;
 *   each frame:    if (gst_cuda_vision_live_check (&self->live, error) && draw (self, error))
 *                    gst_cuda_vision_live_note_frame (&self->live);
 *
 * GstCudaVisionFilter embeds one, and makes the calls for starting, stopping and each frame. Call
 * the functions without the owner's object lock, unless they say otherwise. */
#pragma once

#include <gst/gst.h>

/* Copies the properties to where frames read them. It runs under the object lock, at a moment when
 * no g_object_set() is under way. If they contradict each other, it sets `error` instead. */
typedef void (*GstCudaVisionPublishFunc) (GstObject *owner, GError **error);

typedef struct {
  GstObject *owner;

  /*< private >*/
  GstCudaVisionPublishFunc publish;

  /* Under the object lock. The streaming thread writes `has_streamed`, and so may read it freely.
   */
  gboolean has_streamed;
  GHashTable *errors;    /* messages by property name */
  gboolean has_conflict; /* `publish` has failed, and that has been reported */
  guint64 n_sets;
} GstCudaVisionLive;

/* For rule 2, call the first from the class init and the second from the instance init. */
void gst_cuda_vision_live_class_init (GObjectClass *klass);
void gst_cuda_vision_live_set_publish_func (
    GstCudaVisionLive *self, GstCudaVisionPublishFunc publish);

void gst_cuda_vision_live_init (GstCudaVisionLive *self, GstObject *owner);
void gst_cuda_vision_live_clear (GstCudaVisionLive *self);

/* These take and release the object lock, around the setting of one property. `cause` is NULL if
 * the value was valid. In PLAYING, an invalid one is a warning even before the first frame. */
void gst_cuda_vision_live_begin_set (GstCudaVisionLive *self);
void gst_cuda_vision_live_end_set (
    GstCudaVisionLive *self, const GParamSpec *pspec, const GError *cause);

/* Fails if a property was given an invalid value before streaming, and no valid one since. Call it
 * at the start and before each frame. */
gboolean gst_cuda_vision_live_check (GstCudaVisionLive *self, GError **error);

/* Streaming lasts from the first good frame until the owner stops. */
void gst_cuda_vision_live_note_frame (GstCudaVisionLive *self);
void gst_cuda_vision_live_stop (GstCudaVisionLive *self);

/* Whether the owner has had a good frame, or is PLAYING and waits for one. Any thread. */
gboolean gst_cuda_vision_live_is_running (GstCudaVisionLive *self);

/* Posts the warning "`message`. `outcome`". The usual outcome is this. */
#define GST_CUDA_VISION_VALUE_STAYS "The last good value stays"
void gst_cuda_vision_live_warn (GstCudaVisionLive *self, const char *outcome, const char *message);

/* For a value that only the streaming thread can find invalid. Returns TRUE, with a copy of `cause`
 * in `error`, if there has been no frame yet or the cause is an interruption. On FALSE, the caller
 * should warn. */
gboolean gst_cuda_vision_live_must_fail (
    GstCudaVisionLive *self, const GError *cause, GError **error);

/* A property that names a file. The streaming thread takes each new path, reads the file, perhaps
 * over several attempts, and then accepts or rejects it. It starts as zeros. */
typedef struct {
  char *value; /* of the property, under the object lock; NULL if unset */

  /* For the streaming thread: the path that was taken, which is NULL if the property was unset. */
  gboolean is_pending;
  char *pending;

  /*< private >*/
  gboolean is_taken; /* under the object lock */
  char *last_good;
} GstCudaVisionLivePath;

/* Call these two under the object lock. Taking returns TRUE, and makes `value` pending, once after
 * each time that it is set and once after each stop. */
void gst_cuda_vision_live_path_set (GstCudaVisionLivePath *self, const char *path);
gboolean gst_cuda_vision_live_path_take (GstCudaVisionLivePath *self);

void gst_cuda_vision_live_path_accept (GstCudaVisionLivePath *self);

/* Fails as live_must_fail() decides, and the path is then still pending. Otherwise it warns, and
 * `property` gets the last good path back, unless it has been set again meanwhile. */
gboolean gst_cuda_vision_live_path_reject (GstCudaVisionLivePath *self, GstCudaVisionLive *live,
    const char *property, const char *outcome, const GError *cause, GError **error);

/* Frees all but `value`. */
void gst_cuda_vision_live_path_stop (GstCudaVisionLivePath *self, GstObject *owner);

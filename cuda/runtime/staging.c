/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Uploads from pageable memory, which is first staged: copied into pinned memory that the GPU can
 * read.
 *
 * One thread's memcpy() is several times slower than the bus. So a frame is split into bands of
 * rows, which a few threads stage while the caller queues the transfer of those that are ready. The
 * caller stages bands too, so it only ever waits for a thread that is in the middle of one. */
#include "cuda/runtime/backend-cpu.h"
#include "cuda/runtime/block.h"
#include "cuda/runtime/pace.h"
#include "cuda/runtime/staging.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define MAX_THREADS 8
#define BYTES_PER_THREAD ((gsize) 384 * 1024)
#define MIN_BAND_BYTES ((gsize) 64 * 1024)
#define BANDS_PER_FRAME 48
#define MIN_TRANSFER_BYTES ((gsize) 256 * 1024)

typedef struct {
  CuvPlaneCopy stage;    /* from the source to pinned memory */
  CuvPlaneCopy transfer; /* from pinned memory to the device */
  gboolean starts_plane;
  gint staged; /* atomic; set once `stage` is done */
} Band;

/* One upload. It is reference-counted, because a staging thread may wake after the upload has
 * finished. */
typedef struct {
  GArray *bands;
  gint next; /* atomic; the first band that no thread has claimed */
} Upload;

static void
clear_upload (gpointer upload)
{
  g_array_unref (((Upload *) upload)->bands);
}

#ifdef __SSE2__
/* Only the device reads these bytes, so they are written with non-temporal stores. */
static void
stage_bytes (guint8 *dst, const guint8 *src, gsize size)
{
  const gsize line = 64;
  gsize done = MIN (-(guintptr) dst % line, size);

  memcpy (dst, src, done);
  for (; done + line <= size; done += line) {
    for (gsize i = 0; i < line / sizeof (__m128i); i++) {
      _mm_stream_si128 (
          (__m128i *) (dst + done) + i, _mm_loadu_si128 ((const __m128i *) (src + done) + i));
    }
  }
  memcpy (dst + done, src + done, size - done);
}

static void
stage_rows (const CuvPlaneCopy *band)
{
  if (band->src_pitch == band->row_bytes) {
    stage_bytes (band->dst, band->src, band->rows * band->row_bytes);
  } else {
    for (gsize y = 0; y < band->rows; y++)
      stage_bytes (
          band->dst + y * band->dst_pitch, band->src + y * band->src_pitch, band->row_bytes);
  }
  _mm_sfence ();
}
#else
#define stage_rows cuv_copy_rows
#endif

/* Claims a band and stages it. Returns FALSE if all bands were claimed already. */
static gboolean
stage_next_band (Upload *upload)
{
  if ((guint) g_atomic_int_get (&upload->next) >= upload->bands->len)
    return FALSE;

  const guint index = g_atomic_int_add (&upload->next, 1);
  if (index < upload->bands->len) {
    Band *band = &g_array_index (upload->bands, Band, index);
    stage_rows (&band->stage);
    g_atomic_int_set (&band->staged, TRUE);
  }
  return TRUE;
}

static void
run_staging_thread (gpointer upload, gpointer user_data)
{
  while (stage_next_band (upload))
    continue;
  g_atomic_rc_box_release_full (upload, clear_upload);
}

static void
wake_staging_threads (CuvDevice *device, Upload *upload, guint wanted)
{
  static GMutex lock;

  if (wanted == 0)
    return;

  g_mutex_lock (&lock);
  if (!device->workers) {
    const int threads = MIN (MAX_THREADS, (int) g_get_num_processors () / 2);
    device->workers = g_thread_pool_new (run_staging_thread, NULL, threads, TRUE, NULL);
  }
  g_mutex_unlock (&lock);

  /* Threads that are still behind with other streams' frames would come too late for this one. */
  if (g_thread_pool_unprocessed (device->workers) > 0)
    return;
  for (guint i = 0; i < MIN (wanted, g_thread_pool_get_num_threads (device->workers)); i++)
    g_thread_pool_push (device->workers, g_atomic_rc_box_acquire (upload), NULL);
}

static GArray *
split_into_bands (const CuvPlaneCopy *planes, guint n_planes, guint8 *staging, gsize total)
{
  const gsize band_bytes = MAX (MIN_BAND_BYTES, total / BANDS_PER_FRAME);
  GArray *bands = g_array_sized_new (FALSE, FALSE, sizeof (Band), BANDS_PER_FRAME + n_planes);

  for (const CuvPlaneCopy *plane = planes; plane < planes + n_planes; plane++) {
    const gsize bytes = plane->row_bytes;
    if (bytes == 0)
      continue;

    const gsize band_rows = (band_bytes + bytes - 1) / bytes;
    for (gsize y = 0; y < plane->rows; y += band_rows) {
      const gsize rows = MIN (band_rows, plane->rows - y);
      const Band band = {
        .stage = { staging, plane->src + y * plane->src_pitch, bytes, plane->src_pitch, bytes,
            rows },
        .transfer = { plane->dst + y * plane->dst_pitch, staging, plane->dst_pitch, bytes, bytes,
            rows },
        .starts_plane = y == 0,
      };
      g_array_append_val (bands, band);
      staging += rows * bytes;
    }
  }
  return bands;
}

static void
wait_for_band (Upload *upload, Band *band)
{
  /* Yield rather than sleep: the band will be ready sooner than a sleeping thread could wake. */
  while (!g_atomic_int_get (&band->staged)) {
    if (!stage_next_band (upload))
      g_thread_yield ();
  }
}

/* Queues the transfer of the bands in order. Each takes at least `min_bytes` of a plane, and all
 * further bands that are ready. Even after a failure it returns only when all bands are staged,
 * because the caller may then free the source. */
static gboolean
transfer_bands (CuvStream *stream, Upload *upload, gsize min_bytes, GError **error)
{
  Band *band = (Band *) upload->bands->data, *end = band + upload->bands->len;
  gboolean ok = TRUE;

  while (band < end) {
    CuvPlaneCopy run = band->transfer;

    run.rows = 0;
    do {
      wait_for_band (upload, band);
      run.rows += band++->transfer.rows;
    } while (band < end && !band->starts_plane
        && (run.rows * run.row_bytes < min_bytes || g_atomic_int_get (&band->staged)));
    ok = ok && stream->device->backend->copy (stream, CUV_COPY_UPLOAD_PINNED, &run, error);
  }
  return ok;
}

gboolean
cuv_upload_staged (CuvStream *stream, const CuvPlaneCopy *planes, guint n_planes, GError **error)
{
  gsize total = 0;

  for (guint i = 0; i < n_planes; i++)
    total += planes[i].row_bytes * planes[i].rows;
  if (total == 0)
    return TRUE;
  stream->free_staging = (GDestroyNotify) cuv_block_free;
  if (!cuv_block_still_suits (stream->staging, total))
    g_clear_pointer (&stream->staging, cuv_block_free);
  if (!cuv_block_reserve (&stream->staging, stream->device, CUV_MEMORY_PINNED, total, error)
      || !cuv_block_wait (stream->staging, CUV_ACCESS_WRITE, error))
    return FALSE;

  g_auto (CuvPace) pace = cuv_pace_begin ();
  const gboolean crowded = cuv_pace_is_crowded ();
  Upload *upload = g_atomic_rc_box_new0 (Upload);
  upload->bands = split_into_bands (planes, n_planes, cuv_block_get_data (stream->staging), total);
  wake_staging_threads (stream->device, upload, crowded ? 0 : total / BYTES_PER_THREAD);
  const gboolean ok = transfer_bands (stream, upload, crowded ? total : MIN_TRANSFER_BYTES, error);
  g_atomic_rc_box_release_full (upload, clear_upload);
  return cuv_block_end (stream->staging, stream, CUV_ACCESS_READ, ok ? error : NULL) && ok;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer's memory and allocator interfaces, implemented with contents.c and recycler.c. */
#include "gst/memory/memory.h"

#include <string.h>

#include "gst/common/debug.h"
#include "gst/common/report.h"
#include "gst/memory/contents.h"

struct _GstCudaVisionAllocator {
  GstAllocator parent;

  GWeakRef owner;
  GstCudaVisionRecycler *recycler;
};

G_DEFINE_TYPE (GstCudaVisionAllocator, gst_cuda_vision_allocator, GST_TYPE_ALLOCATOR)

/* A memory made by gst_memory_share() leaves `contents` empty and uses those of its parent. */
typedef struct {
  GstMemory memory;
  GstCudaVisionContents contents;
  gboolean is_wrapped;
} Memory;

static GstCudaVisionRecycler *
get_recycler (GstAllocator *allocator)
{
  return GST_CUDA_VISION_ALLOCATOR (allocator)->recycler;
}

static void
report_error (GstAllocator *allocator, const GError *error)
{
  g_autoptr (GstElement) owner = g_weak_ref_get (&GST_CUDA_VISION_ALLOCATOR (allocator)->owner);

  if (owner)
    gst_cuda_vision_report_error (owner, error);
  else
    GST_ERROR_OBJECT (allocator, "%s", error->message);
}

/* Returns the memory that holds the contents: the parent of a shared memory, or else itself. */
static Memory *
get_root (GstMemory *memory)
{
  return (Memory *) (memory->parent ? memory->parent : memory);
}

static Memory *
memory_new_with_storage (
    GstAllocator *allocator, GstCudaVisionStorage *storage, gsize align, gsize size)
{
  Memory *self = g_new0 (Memory, 1);

  gst_memory_init (&self->memory, 0, allocator, NULL, size, align, 0, size);
  gst_cuda_vision_contents_init (&self->contents, get_recycler (allocator), storage, size);
  return self;
}

static Memory *
memory_new (GstAllocator *allocator, gsize size, gsize block_size)
{
  g_autoptr (GError) error = NULL;
  GstCudaVisionStorage *storage =
      gst_cuda_vision_recycler_take (get_recycler (allocator), size, MAX (block_size, 1), &error);

  if (!storage) {
    report_error (allocator, error);
    return NULL;
  }
  return memory_new_with_storage (allocator, storage, CUV_ALIGNMENT - 1, size);
}

/* The memory gets its own allocator, with reuse off, since the block is the application's. */
GstMemory *
gst_cuda_vision_memory_new_wrapped (GstMemoryFlags flags, CuvBlock *block, const GstVideoInfo *info,
    gpointer user_data, GDestroyNotify notify)
{
  GstAllocator *allocator =
      gst_cuda_vision_allocator_new (NULL, cuv_block_get_device (block), CUV_MEMORY_DEVICE);
  GstCudaVisionStorage *storage = g_new (GstCudaVisionStorage, 1);
  Memory *self = memory_new_with_storage (allocator, storage, 0, cuv_block_get_size (block));

  *storage = (GstCudaVisionStorage){ .block = block, .notify = notify, .user_data = user_data };
  gst_cuda_vision_allocator_retire (&allocator);
  GST_MINI_OBJECT_FLAG_SET (self, flags);
  self->contents.layout = gst_cuda_vision_format_get_layout (info, NULL);
  self->contents.device_current = TRUE;
  self->is_wrapped = TRUE;
  return &self->memory;
}

GstMemory *
gst_cuda_vision_memory_new_frame (GstAllocator *allocator, const GstVideoInfo *info)
{
  Memory *self = memory_new (allocator, info->size, info->size);

  if (self)
    self->contents.layout = gst_cuda_vision_format_get_layout (info, NULL);
  return (GstMemory *) self;
}

GstMemory *
gst_cuda_vision_memory_new_with_capacity (GstAllocator *allocator, gsize size, gsize capacity)
{
  return (GstMemory *) memory_new (allocator, size, capacity);
}

static GstMemory *
memory_alloc (GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  /* Blocks are aligned to CUV_ALIGNMENT, so only a stricter alignment needs spare bytes. GStreamer
   * gives an alignment as a mask, one less than the power of two. */
  gsize slack = params->align < CUV_ALIGNMENT ? 0 : params->align;
  gsize total = slack + params->prefix + size + params->padding;
  Memory *self = memory_new (allocator, total, total);

  if (!self)
    return NULL;

  guintptr address = (guintptr) cuv_block_get_data (self->contents.storage->block);

  self->memory.offset = (-address & slack) + params->prefix;
  self->memory.size = size;
  return &self->memory;
}

static void
memory_free (GstAllocator *allocator, GstMemory *memory)
{
  Memory *self = (Memory *) memory;
  g_autoptr (GError) error = NULL;

  /* The application gets its memory back, and expects to find there what the CPU has written. */
  if (self->is_wrapped && !gst_cuda_vision_contents_flush (&self->contents, &error))
    report_error (allocator, error);
  if (self->contents.storage)
    gst_cuda_vision_contents_clear (&self->contents);
  g_free (self);
}

static gpointer
memory_map (GstMemory *memory, GstMapInfo *info, gsize maxsize)
{
  Memory *self = get_root (memory);
  CuvAccess access = info->flags & GST_MAP_WRITE ? CUV_ACCESS_WRITE : CUV_ACCESS_READ;
  g_autoptr (GError) error = NULL;

  if (info->flags & GST_MAP_CUDA_VISION)
    return cuv_block_get_data (self->contents.storage->block);

  CuvBlock *host = gst_cuda_vision_contents_get_host_block (&self->contents, &error);

  if (!host || !cuv_block_wait (host, access, &error)) {
    report_error (memory->allocator, error);
    return NULL;
  }
  return cuv_block_get_data (host);
}

static void
memory_unmap (GstMemory *memory, GstMapInfo *info)
{
  if ((info->flags & GST_MAP_WRITE) && !(info->flags & GST_MAP_CUDA_VISION))
    gst_cuda_vision_contents_mark_host_write (&get_root (memory)->contents);
}

static GstMemory *
copy_to_system (GstMemory *memory, gssize offset, gsize size)
{
  GstMapInfo map;

  if (!gst_memory_map (memory, &map, GST_MAP_READ))
    return NULL;

  gpointer data = memcpy (g_malloc (MAX (size, 1)), map.data + offset, size);

  gst_memory_unmap (memory, &map);
  return gst_memory_new_wrapped (0, data, size, 0, size, data, g_free);
}

static GstMemory *
copy_on_device (GstMemory *memory)
{
  GstCudaVisionContents *contents = &get_root (memory)->contents;
  Memory *copy = memory_new (
      memory->allocator, memory->maxsize, cuv_block_get_size (contents->storage->block));
  g_autoptr (GError) error = NULL;

  if (!copy)
    return NULL;
  copy->memory.size = memory->size;

  if (!gst_cuda_vision_contents_copy (&copy->contents, contents, &error)) {
    report_error (memory->allocator, error);
    gst_memory_unref (&copy->memory);
    return NULL;
  }
  return &copy->memory;
}

static gsize
resolve_size (const GstMemory *memory, gssize offset, gssize size)
{
  return size >= 0 ? size : MAX ((gssize) memory->size - offset, 0);
}

/* A whole device memory, even one from gst_memory_share(), is copied on the device, because a map
 * for writing makes this copy after its caller has seen that the frame is on the device. Everything
 * else is copied to system memory: kernels cannot use it, and pinned memory is scarce. */
static GstMemory *
memory_copy (GstMemory *memory, gssize offset, gssize size)
{
  gsize length = resolve_size (memory, offset, size);

  if (gst_cuda_vision_allocator_get_kind (memory->allocator) == CUV_MEMORY_DEVICE
      && memory->offset == 0 && offset == 0 && length == memory->size)
    return copy_on_device (memory);
  return copy_to_system (memory, offset, length);
}

static GstMemory *
memory_share (GstMemory *memory, gssize offset, gssize size)
{
  Memory *share = g_new0 (Memory, 1);

  gst_memory_init (&share->memory, GST_MEMORY_FLAG_READONLY, memory->allocator,
      &get_root (memory)->memory, memory->maxsize, memory->align, memory->offset + offset,
      resolve_size (memory, offset, size));
  return &share->memory;
}

CuvDevice *
gst_cuda_vision_memory_find_device (GstBuffer *buffer)
{
  GstMemory *memory = gst_buffer_n_memory (buffer) > 0 ? gst_buffer_peek_memory (buffer, 0) : NULL;

  if (!memory || !GST_IS_CUDA_VISION_ALLOCATOR (memory->allocator))
    return NULL;
  return cuv_block_get_device (get_root (memory)->contents.storage->block);
}

GstMemory *
gst_cuda_vision_memory_peek (GstBuffer *buffer, CuvDevice *device, CuvMemoryKind kind)
{
  if (gst_buffer_n_memory (buffer) != 1 || !device
      || gst_cuda_vision_memory_find_device (buffer) != device)
    return NULL;

  GstMemory *memory = gst_buffer_peek_memory (buffer, 0);

  if (gst_cuda_vision_allocator_get_kind (memory->allocator) != kind)
    return NULL;

  /* Kernels rely on the block's alignment, which an offset would break. */
  return kind == CUV_MEMORY_DEVICE && memory->offset != 0 ? NULL : memory;
}

guint8 *
gst_cuda_vision_memory_begin (
    GstMemory *memory, CuvStream *stream, CuvAccess access, GError **error)
{
  GstCudaVisionContents *contents = &get_root (memory)->contents;

  if (!gst_cuda_vision_contents_begin (contents, stream, access, error))
    return NULL;
  return cuv_block_get_data (contents->storage->block) + memory->offset;
}

gboolean
gst_cuda_vision_memory_end (GstMemory *memory, CuvStream *stream, CuvAccess access, GError **error)
{
  return cuv_block_end (
      get_root (memory)->contents.storage->block, stream, access, error && *error ? NULL : error);
}

gboolean
gst_cuda_vision_memory_flush (GstMemory *memory, GError **error)
{
  return gst_cuda_vision_contents_flush (&get_root (memory)->contents, error);
}

static void
gst_cuda_vision_allocator_finalize (GObject *object)
{
  GstCudaVisionAllocator *self = GST_CUDA_VISION_ALLOCATOR (object);

  g_clear_pointer (&self->recycler, gst_cuda_vision_recycler_free);
  g_weak_ref_clear (&self->owner);

  G_OBJECT_CLASS (gst_cuda_vision_allocator_parent_class)->finalize (object);
}

static void
gst_cuda_vision_allocator_class_init (GstCudaVisionAllocatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cuda_vision_allocator_finalize;
  GST_ALLOCATOR_CLASS (klass)->alloc = memory_alloc;
  GST_ALLOCATOR_CLASS (klass)->free = memory_free;
}

static void
gst_cuda_vision_allocator_init (GstCudaVisionAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_map_full = memory_map;
  allocator->mem_unmap_full = memory_unmap;
  allocator->mem_copy = memory_copy;
  allocator->mem_share = memory_share;

  /* This flag tells GStreamer and other elements not to use the allocator for their own memory. */
  GST_OBJECT_FLAG_SET (allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

GstAllocator *
gst_cuda_vision_allocator_new (GstElement *owner, CuvDevice *device, CuvMemoryKind kind)
{
  GstCudaVisionAllocator *self = g_object_new (GST_TYPE_CUDA_VISION_ALLOCATOR, NULL);

  g_weak_ref_init (&self->owner, owner);
  self->recycler = gst_cuda_vision_recycler_new (device, kind);
  GST_ALLOCATOR (self)->mem_type =
      kind == CUV_MEMORY_DEVICE ? GST_CUDA_VISION_MEMORY_TYPE : GST_CUDA_VISION_PINNED_MEMORY_TYPE;
  return gst_object_ref_sink (self);
}

void
gst_cuda_vision_allocator_set_reuse (GstAllocator *allocator, gboolean reuse)
{
  gst_cuda_vision_recycler_set_reuse (get_recycler (allocator), reuse);
}

void
gst_cuda_vision_allocator_retire (GstAllocator **allocator)
{
  if (*allocator)
    gst_cuda_vision_allocator_set_reuse (*allocator, FALSE);
  gst_clear_object (allocator);
}

CuvMemoryKind
gst_cuda_vision_allocator_get_kind (GstAllocator *allocator)
{
  return gst_cuda_vision_recycler_get_kind (get_recycler (allocator));
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The types that the runtime's functions and its back ends have in common. */
#pragma once

#include <glib.h>

typedef struct CuvDevice CuvDevice;
typedef struct CuvStream CuvStream;
typedef gboolean (*CuvInterruptFunc) (gpointer data);
typedef struct CuvBlock CuvBlock;
typedef guint8 *(*CuvLendFunc) (gpointer lender, gsize size);

typedef enum {
  CUV_MEMORY_DEVICE, /* the CPU must not touch it, on either back end */
  CUV_MEMORY_PINNED, /* page-locked host memory, which the device can access directly */
} CuvMemoryKind;

/* The alignment of a new block. A plane whose offset and pitch are multiples of it gets the fastest
 * kernels. */
#define CUV_ALIGNMENT 128

/* A stream handle that stands for every stream of the device's context. Making it wait for an event
 * blocks the CPU. Recording an event on it, or waiting for it, spoils any capture of a CUDA graph
 * in that context, since it includes the capturing stream. */
#define CUV_ALL_STREAMS ((gpointer) G_MAXSIZE)

/* A copy of `rows` rows of `row_bytes` bytes each. */
typedef struct {
  guint8 *dst;
  const guint8 *src;
  gsize dst_pitch, src_pitch; /* at least row_bytes */
  gsize row_bytes, rows;
} CuvPlaneCopy;

typedef enum {
  CUV_COPY_UPLOAD_PINNED,
  CUV_COPY_UPLOAD_PAGEABLE, /* from any host memory, which has been read when the call returns */
  CUV_COPY_DOWNLOAD,        /* to any host memory, fastest to pinned */
  CUV_COPY_ON_DEVICE,
} CuvCopyKind;

/* Which side of a copy belongs to another CUDA context. */
typedef enum {
  CUV_FOREIGN_SOURCE,
  CUV_FOREIGN_DESTINATION,
} CuvForeignSide;

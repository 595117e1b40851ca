/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arrays to and from DLPack capsules, in version 1.0 or in the older, unversioned form. */
#include "gst/python/native/native.h"

#define LEGACY_NAME "dltensor"
#define VERSIONED_NAME "dltensor_versioned"

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT, DL_UINT, DL_FLOAT };
enum { DL_READ_ONLY = 1 };

static const guint8 type_codes[CUV_N_ITEM_TYPES] = { DL_UINT, DL_UINT, DL_FLOAT, DL_FLOAT, DL_FLOAT,
  DL_INT, DL_INT, DL_UINT };

/* The next three structs have the layouts of DLTensor, DLManagedTensor and
 * DLManagedTensorVersioned. */
typedef struct {
  gpointer data;
  gint32 device_type, device_id;
  gint32 ndim;
  guint8 code, bits;
  guint16 lanes;
  gint64 *shape, *strides;
  guint64 byte_offset;
} Tensor;

typedef struct {
  Tensor tensor;
  gpointer manager;
  GDestroyNotify deleter;
} LegacyTensor;

typedef struct {
  guint32 major, minor;
  gpointer manager;
  GDestroyNotify deleter;
  guint64 flags;
  Tensor tensor;
} VersionedTensor;

/* The union comes first, so that the pointer that DLPack passes to the deleter is the Export's. */
typedef struct {
  union {
    LegacyTensor legacy;
    VersionedTensor versioned;
  };
  NativeHold *hold;
  CuvArray items; /* with strides in items */
} Export;

static void
delete_export (gpointer export)
{
  native_hold_unref (((Export *) export)->hold);
  g_free (export);
}

/* A consumer renames the capsule when it takes ownership of the tensor. So a capsule that still has
 * our name was never consumed, and the tensor is ours to delete. */
static void
destroy_capsule (PyObject *capsule)
{
  const char *name = PyCapsule_IsValid (capsule, LEGACY_NAME) ? LEGACY_NAME : VERSIONED_NAME;

  if (PyCapsule_IsValid (capsule, name))
    delete_export (PyCapsule_GetPointer (capsule, name));
}

PyObject *
native_export_dlpack (const NativeArray *array, gboolean is_versioned)
{
  Export *export = g_new0 (Export, 1);
  CuvArray *items = &export->items;

  export->hold = g_atomic_rc_box_acquire (array->hold);
  *items = array->array.items;

  const int bytes = cuv_item_get_bytes (items->type), device_id = array->array.device_id;
  const Tensor tensor = { items->data, device_id == GST_CUDA_VISION_DEVICE_CPU ? DL_CPU : DL_CUDA,
    MAX (device_id, 0), items->n_axes, type_codes[items->type], 8 * bytes, 1, items->shape,
    items->strides };

  for (int i = 0; i < items->n_axes; i++)
    items->strides[i] /= bytes;
  if (is_versioned) {
    export->versioned = (VersionedTensor){ 1, 0, export, delete_export,
      array->hold->is_writable ? 0 : DL_READ_ONLY, tensor };
  } else {
    export->legacy = (LegacyTensor){ tensor, export, delete_export };
  }

  PyObject *capsule =
      PyCapsule_New (export, is_versioned ? VERSIONED_NAME : LEGACY_NAME, destroy_capsule);

  if (!capsule)
    delete_export (export);
  return capsule;
}

/* Python puts the argument's name before these messages. */
static gboolean
read_tensor (const Tensor *tensor, CuvArray *items)
{
  *items = (CuvArray){ (guint8 *) tensor->data + tensor->byte_offset, 0, tensor->ndim };
  while (items->type < CUV_N_ITEM_TYPES
      && (tensor->code != type_codes[items->type]
          || tensor->bits != 8 * cuv_item_get_bytes (items->type)))
    items->type++;

  if (items->type == CUV_N_ITEM_TYPES || tensor->lanes != 1) {
    PyErr_SetString (PyExc_TypeError, "its type is not supported");
  } else if (tensor->device_type > DL_CUDA_HOST && tensor->device_type != DL_CUDA_MANAGED) {
    PyErr_SetString (PyExc_ValueError, "it is neither on the CPU nor on an NVIDIA GPU");
  } else if (tensor->ndim > CUV_MAX_AXES) {
    PyErr_Format (PyExc_ValueError, "it has %d axes", tensor->ndim);
  } else if ((guintptr) items->data % cuv_item_get_bytes (items->type) != 0) {
    PyErr_SetString (PyExc_ValueError, "its address is no multiple of an item's size");
  } else {
    for (int i = 0; i < tensor->ndim; i++)
      items->shape[i] = tensor->shape[i];
    cuv_array_pack (items, 0, 1);
    for (int i = 0; tensor->strides && i < tensor->ndim; i++)
      items->strides[i] = tensor->strides[i] * cuv_item_get_bytes (items->type);
    return TRUE;
  }
  return FALSE;
}

PyObject *
native_import_dlpack (PyObject *capsule, gpointer stream)
{
  const gboolean is_versioned = PyCapsule_IsValid (capsule, VERSIONED_NAME);
  Export *foreign = PyCapsule_GetPointer (capsule, is_versioned ? VERSIONED_NAME : LEGACY_NAME);

  if (!foreign)
    return NULL;

  const Tensor *tensor = is_versioned ? &foreign->versioned.tensor : &foreign->legacy.tensor;
  const gboolean is_on_gpu =
      tensor->device_type == DL_CUDA || tensor->device_type == DL_CUDA_MANAGED;
  CuvArray items;

  if (!read_tensor (tensor, &items))
    return NULL;

  g_autoptr (NativeHold) hold = native_hold_new (NULL, NULL, NULL);

  PyCapsule_SetName (capsule, is_versioned ? "used_" VERSIONED_NAME : "used_" LEGACY_NAME);
  hold->foreign = foreign;
  hold->free_foreign = is_versioned ? foreign->versioned.deleter : foreign->legacy.deleter;
  hold->stream = stream;
  hold->is_writable = !is_versioned || !(foreign->versioned.flags & DL_READ_ONLY);
  return native_array_new (
      hold, is_on_gpu ? tensor->device_id : GST_CUDA_VISION_DEVICE_CPU, &items);
}

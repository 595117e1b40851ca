/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/stitch/rig-store.h"

#include "cuda/rig/rig-file.h"
#include "gst/elements/stitch/debug.h"

/* Gives an error of the rig file the code by which applications know it on the bus. */
static gboolean
fail_with_code (GError **error, GstResourceError code)
{
  if (error) {
    (*error)->domain = GST_RESOURCE_ERROR;
    (*error)->code = (int) code;
  }
  return FALSE;
}

gboolean
gst_cuda_vision_rig_store_open (GstCudaVisionRigStore *self, const char *location, CuvRig *rig,
    CuvCanvas *canvas, GError **error)
{
  if (!location || !*location)
    return TRUE;
  self->exists = g_file_test (location, G_FILE_TEST_EXISTS);
  if (self->exists && !cuv_rig_file_read (location, rig, canvas, error))
    return fail_with_code (error, GST_RESOURCE_ERROR_READ);
  if (!self->exists && !cuv_rig_file_check_folder (location, error))
    return fail_with_code (error, GST_RESOURCE_ERROR_OPEN_WRITE);
  self->location = g_strdup (location);
  self->given = rig->placed;
  self->given_back_lens = cuv_rig_find_back_lens (rig);
  return TRUE;
}

void
gst_cuda_vision_rig_store_close (GstCudaVisionRigStore *self)
{
  g_clear_pointer (&self->location, g_free);
}

gboolean
gst_cuda_vision_rig_store_save (GstCudaVisionRigStore *self, GstElement *element, const CuvRig *rig,
    const CuvCanvas *canvas, GError **error)
{
  g_autoptr (GError) cause = NULL;

  if (!self->location || !self->is_outdated || !rig->placed)
    return TRUE;
  self->is_outdated = FALSE;
  if (!self->exists && g_file_test (self->location, G_FILE_TEST_EXISTS)) {
    GST_INFO_OBJECT (element, "%s has appeared, and is left alone", self->location);
    return TRUE;
  }

  if ((self->given & ~rig->placed)
      || (self->given && self->given_back_lens != cuv_rig_find_back_lens (rig))) {
    if (!self->has_warned) {
      GST_ELEMENT_WARNING (element, RESOURCE, WRITE,
          ("\"%s\" is left as it is, since it has cameras that have no place now. If they are "
           "gone for good, delete it",
              self->location),
          (NULL));
    }
    self->has_warned = TRUE;
    return TRUE;
  }

  GST_INFO_OBJECT (element, "writing %s", self->location);
  if (cuv_rig_file_write (self->location, rig, canvas, &cause)) {
    self->exists = TRUE;
  } else if (self->exists) {
    /* An outdated file is no reason to stop a running pipeline. */
    GST_ELEMENT_WARNING (
        element, RESOURCE, WRITE, ("%s. The earlier file stays", cause->message), (NULL));
  } else {
    g_propagate_error (error, g_steal_pointer (&cause));
    return fail_with_code (error, GST_RESOURCE_ERROR_WRITE);
  }
  return TRUE;
}

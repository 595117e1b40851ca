/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/stitch/placer.h"

#include <string.h>

#include "cuda/rig/rim-search.h"
#include "cuda/rig/stale.h"
#include "gst/elements/stitch/calibrator.h"
#include "gst/elements/stitch/debug.h"
#include "gst/elements/stitch/rig-store.h"

struct GstCudaVisionPlacer {
  GstElement *element;
  CuvArrangement arrangement;
  CuvFraming framing;
  GstCudaVisionCalibrator calibrator;
  GstCudaVisionRigStore store;
  CuvCameraSet warned; /* no further warning names these until they get a place or a new pad */

  /* As of the last frame, to notice changes. The pads are references, since a new pad could
   * otherwise get the address of a released one, and with it that camera's place. */
  GstPad *pad[CUV_MAX_CAMERAS];
  CuvLensKind lens_kind[CUV_MAX_CAMERAS];

  /* Cameras whose pad was released, and the places that they had. */
  CuvRig released;

  /* The rig has yet to be confirmed by the frames, since it is from the file or has coincident
   * cameras (stale.h). */
  gboolean needs_check;

  /* The rig is a 360 camera whose frames have so far shown too little to measure its lenses. */
  gboolean has_default_lenses;

  CuvSize natural_size;
  gboolean size_is_stale;

  /* The cached maps, and the output that they are for. */
  CuvStitchParams geometry;
  CuvSize maps_size; /* 0 x 0 if the geometry is stale */
  double maps_aspect;
};

GstCudaVisionPlacer *
gst_cuda_vision_placer_new (GstCudaVisionSession *session, const char *location, GError **error)
{
  g_autofree GstCudaVisionPlacer *self = g_new0 (GstCudaVisionPlacer, 1);
  CuvRig *rig = &self->arrangement.rig;
  CuvCanvas canvas;

  self->element = session->element;
  self->calibrator.session = session;
  self->size_is_stale = TRUE;
  if (!gst_cuda_vision_rig_store_open (&self->store, location, rig, &canvas, error))
    return NULL;
  if (rig->placed) {
    GST_INFO_OBJECT (self->element, "%d cameras have a place from %s",
        cuv_camera_set_count (rig->placed), location);
    cuv_framing_follow_rig (&self->framing, rig, &canvas);
    self->needs_check = TRUE;
  }
  return g_steal_pointer (&self);
}

void
gst_cuda_vision_placer_free (GstCudaVisionPlacer *self)
{
  gst_cuda_vision_calibrator_clear (&self->calibrator);
  gst_cuda_vision_rig_store_close (&self->store);
  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    gst_clear_object (&self->pad[i]);
  g_free (self);
}

static void
invalidate_maps (GstCudaVisionPlacer *self)
{
  self->maps_size = (CuvSize){ 0 };
}

static void
make_canvas (GstCudaVisionPlacer *self)
{
  const CuvCanvas *canvas = &self->framing.canvas;

  cuv_framing_follow_rig (&self->framing, &self->arrangement.rig, NULL);
  GST_INFO_OBJECT (self->element, "the canvas is %s, %dx%d, with a focal length of %.1f px",
      cuv_view_projection_names[canvas->projection], canvas->size.width, canvas->size.height,
      canvas->focal);
  invalidate_maps (self);
}

/* The pad may next be requested for another camera, so its calibration is set aside in `released`.
 * It stays in use if it is from the rig file, or if calibration is off. */
static void
release_pad (GstCudaVisionPlacer *self, int index, GstCudaVisionCalibrate calibrate)
{
  CuvRig *rig = &self->arrangement.rig;

  self->arrangement.setup[index] = (CuvCameraSetup){ 0 };
  self->warned &= ~CUV_CAMERA (index);
  if ((rig->placed & CUV_CAMERA (index)) && !self->store.given
      && calibrate != GST_CUDA_VISION_CALIBRATE_OFF) {
    self->released.camera[index] = rig->camera[index];
    self->released.placed |= CUV_CAMERA (index);
    rig->placed &= ~CUV_CAMERA (index);
  }
  invalidate_maps (self);
}

/* Scales a calibrated camera to its new frame size or lens. If the frame's aspect ratio has
 * changed, the camera has to be calibrated again. */
static void
adapt_camera_to_setup (GstCudaVisionPlacer *self, const GstCudaVisionStitchInput *input, int index)
{
  CuvRig *rig = &self->arrangement.rig;
  const CuvCameraSetup *setup = &self->arrangement.setup[index];
  CuvRigCamera camera = cuv_rig_camera_new (setup->size, setup->pixel_aspect, &setup->lens);
  const CuvSize old = rig->camera[index].size;

  if (cuv_rig_camera_copy_place (&camera, &rig->camera[index])) {
    rig->camera[index] = camera;
    return;
  }
  rig->placed &= ~CUV_CAMERA (index);
  GST_INFO_OBJECT (input->pad, "loses its place, since its shape has changed");
  if (self->store.given && !rig->camera[index].is_back_lens) {
    GST_ELEMENT_WARNING (self->element, RESOURCE, SETTINGS,
        ("The rig file does not apply to %s: its place is for %dx%d, and %dx%d has another shape",
            GST_PAD_NAME (input->pad), old.width, old.height, input->size.width,
            input->size.height),
        (NULL));
  }
}

/* Whether the camera was calibrated with another kind of lens than its pad's `lens` property asks
 * for. A lens meta overrides that property. */
static gboolean
contradicts_lens_kind (const CuvRig *rig, const GstCudaVisionStitchInput *input, int index)
{
  const CuvLensKind kind = cuv_rig_find_back_lens (rig) >= 0 ? CUV_LENS_KIND_DUAL_FISHEYE
      : rig->camera[index].params.model == CUV_LENS_FISHEYE  ? CUV_LENS_KIND_FISHEYE
                                                             : CUV_LENS_KIND_ORDINARY;

  return input->lens.model == CUV_LENS_NONE && input->lens_kind != CUV_LENS_KIND_AUTO
      && input->lens_kind != kind;
}

static void
update_input (GstCudaVisionPlacer *self, const GstCudaVisionStitchInput *input, int index)
{
  CuvCameraSetup *setup = &self->arrangement.setup[index];
  const CuvSize size_before = setup->size;

  if (cuv_camera_setup_set_placement (setup, &input->placement)) {
    self->size_is_stale = TRUE;
    self->calibrator.tried &= ~CUV_CAMERA (index);
    invalidate_maps (self);
  }
  if (input->frame && input->lens_kind != self->lens_kind[index]) {
    self->lens_kind[index] = input->lens_kind;
    self->calibrator.tried &= ~CUV_CAMERA (index);
    if (contradicts_lens_kind (&self->arrangement.rig, input, index))
      self->arrangement.rig.placed &= ~CUV_CAMERA (index);
    invalidate_maps (self);
  }
  if (input->frame && cuv_camera_setup_set_direction (setup, input->direction)) {
    self->size_is_stale |= size_before.width > 0;
    invalidate_maps (self);
  }
  if (!input->frame
      || !cuv_camera_setup_set_frame (
          setup, input->size, (double) input->info->par_n / input->info->par_d, &input->lens))
    return;

  if (!cuv_size_equal (size_before, setup->size))
    self->calibrator.tried &= ~CUV_CAMERA (index);
  if (self->arrangement.rig.placed & CUV_CAMERA (index))
    adapt_camera_to_setup (self, input, index);
  invalidate_maps (self);
}

static CuvCameraSet
get_pads (const GstCudaVisionStitchScene *scene)
{
  CuvCameraSet pads = 0;

  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    pads |= scene->input[i].pad ? CUV_CAMERA (i) : 0;
  return pads;
}

static gboolean
may_be_360_camera (const GstCudaVisionStitchInput *input)
{
  return !cuv_placement_is_by_hand (&input->placement) && input->lens.model == CUV_LENS_NONE
      && (input->lens_kind == CUV_LENS_KIND_AUTO || input->lens_kind == CUV_LENS_KIND_DUAL_FISHEYE);
}

/* The rig holds a 360 camera as two cameras, but it has one pad. So this copies the front lens's
 * input to the back lens's number, and returns that number, or else -1. It empties the rig if there
 * is another pad, or if the pad's settings now rule out a 360 camera. */
static int
add_back_lens (GstCudaVisionPlacer *self, GstCudaVisionStitchScene *scene)
{
  CuvRig *rig = &self->arrangement.rig;
  const int back = cuv_rig_find_back_lens (rig), front = CUV_OTHER_LENS (back);

  if (back < 0 || !get_pads (scene))
    return -1;
  if ((rig->placed & CUV_CAMERA (front)) && get_pads (scene) == CUV_CAMERA (front)
      && may_be_360_camera (&scene->input[front])) {
    scene->input[back] = scene->input[front];
    return back;
  }
  rig->placed = 0;
  return -1;
}

static void
update_inputs (GstCudaVisionPlacer *self, const GstCudaVisionStitchScene *scene)
{
  CuvArrangement *arrangement = &self->arrangement;
  const CuvCameraSet present_before = arrangement->present;
  const CuvFramingChange change =
      cuv_framing_configure (&self->framing, &arrangement->rig, get_pads (scene), &scene->framing);

  arrangement->pads = arrangement->present = arrangement->by_hand = 0;
  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    const GstCudaVisionStitchInput *input = &scene->input[i];

    if (self->pad[i] && self->pad[i] != input->pad)
      release_pad (self, i, scene->calibrate);
    g_set_object (&self->pad[i], input->pad);
    if (!input->pad)
      continue;
    update_input (self, input, i);
    arrangement->pads |= CUV_CAMERA (i);
    arrangement->present |= input->frame ? CUV_CAMERA (i) : 0;
    arrangement->by_hand |= cuv_placement_is_by_hand (&input->placement) ? CUV_CAMERA (i) : 0;
  }
  self->size_is_stale |= change == CUV_FRAMING_NEW_SIZE;
  if (arrangement->present != present_before || change != CUV_FRAMING_SAME)
    invalidate_maps (self);
}

static void
update_arrangement (GstCudaVisionPlacer *self, GstCudaVisionStitchScene *scene)
{
  CuvRig *rig = &self->arrangement.rig;
  const int back = add_back_lens (self, scene);

  update_inputs (self, scene);

  /* If either lens of a 360 camera has lost its place, remove the copied input. Calibration would
   * otherwise match the frame with itself. */
  if (back >= 0 && cuv_camera_set_count (rig->placed) < 2) {
    rig->placed = 0;
    scene->input[back] = (GstCudaVisionStitchInput){ 0 };
    update_inputs (self, scene);
  }
}

static void
warn_once (GstCudaVisionPlacer *self, const GstCudaVisionStitchScene *scene, CuvCameraSet cameras,
    const char *reason)
{
  CUV_FOR_CAMERAS (i, cameras & ~self->warned) {
    GST_ELEMENT_WARNING (self->element, STREAM, FAILED,
        ("The camera on %s %s", GST_PAD_NAME (scene->input[i].pad), reason), (NULL));
  }
  self->warned |= cameras;
}

/* The cameras that have a frame, but are not in the output. */
static CuvCameraSet
get_omitted (const CuvArrangement *arrangement)
{
  return arrangement->present & ~cuv_arrangement_get_shown (arrangement);
}

/* Takes a rig in which the cameras `added` have just been placed. If each of them is back where it
 * was before its pad was released, the canvas stays as it is. */
static void
adopt_rig (GstCudaVisionPlacer *self, CuvRig *rig, CuvCameraSet added)
{
  gboolean are_restored = TRUE;

  CUV_FOR_CAMERAS (i, added) {
    are_restored &= (self->released.placed & CUV_CAMERA (i))
        && cuv_rig_camera_restore_place (&rig->camera[i], &self->released.camera[i]);
    GST_INFO_OBJECT (self->element,
        "sink_%d is placed, with a focal length of %.1f px and a distortion of %.3f", i,
        rig->camera[i].focal, rig->camera[i].lambda);
  }
  self->released.placed &= ~added;
  self->warned &= ~added;
  self->arrangement.rig = *rig;
  self->needs_check |= cuv_rig_has_coincident_cameras (rig);
  self->store.is_outdated = TRUE;
  invalidate_maps (self);
  if (are_restored)
    cuv_framing_update_crop (&self->framing, rig);
  else
    make_canvas (self);
}

/* Whether the whole rig was calibrated, rather than cameras added to it. Adding leaves the others'
 * rotations bit for bit as they were. */
static gboolean
is_calibrated_anew (const CuvRig *before, const CuvRig *after)
{
  CUV_FOR_CAMERAS (i, before->placed) {
    if (before->camera[i].rotation.m[0] != after->camera[i].rotation.m[0])
      return TRUE;
  }
  return !before->placed;
}

static gboolean
place_new_cameras (GstCudaVisionPlacer *self, const GstCudaVisionStitchScene *scene, GError **error)
{
  CuvArrangement *arrangement = &self->arrangement;
  const CuvCameraSet wanted = cuv_arrangement_get_unplaced (arrangement);
  const CuvCameraSet seeds =
      arrangement->by_hand ? arrangement->by_hand & arrangement->present : arrangement->present;

  if (!wanted || !seeds || cuv_camera_set_count (arrangement->present) < 2
      || !gst_cuda_vision_calibrator_is_due (&self->calibrator, arrangement->present))
    return TRUE;

  const CuvRig before = cuv_arrangement_get_initial_rig (arrangement);
  CuvRig rig = before;
  const CuvCalibrationJob job = { arrangement->present, seeds,
    .may_fit_distortion = !arrangement->by_hand,
    .may_move = !self->store.given && (wanted & ~self->released.placed) };
  CuvCameraSet blank;

  if (!gst_cuda_vision_calibrator_place (
          &self->calibrator, scene, &job, wanted, &rig, &blank, error))
    return FALSE;
  if (rig.placed != before.placed) {
    if (is_calibrated_anew (&before, &rig))
      cuv_arrangement_turn_upright (arrangement, &rig);
    adopt_rig (self, &rig, rig.placed & ~before.placed);
  }
  warn_once (self, scene, cuv_arrangement_get_unplaced (arrangement) & blank,
      "shows nothing to place it by. It is tried again every few seconds");
  warn_once (self, scene, get_omitted (arrangement),
      arrangement->by_hand
          ? "does not overlap the cameras that are placed by hand, and is left out. It is "
            "tried again every few seconds"
          : "does not overlap the others, and is left out. It is tried again every few "
            "seconds");
  return TRUE;
}

/* Whether there is a frame to search for a 360 camera's lenses: that of a sole camera that has no
 * place, or of a 360 camera whose lenses have not been measured. */
static gboolean
needs_360_search (const GstCudaVisionPlacer *self)
{
  const CuvArrangement *arrangement = &self->arrangement;

  if (cuv_rig_find_back_lens (&arrangement->rig) >= 0)
    return self->has_default_lenses && arrangement->present;
  return cuv_camera_set_count (arrangement->pads) == 1 && arrangement->present == arrangement->pads
      && !(arrangement->rig.placed & arrangement->pads);
}

/* A search that fails is repeated at intervals, since a clip may start with black frames. */
static gboolean
place_360_camera (GstCudaVisionPlacer *self, GstCudaVisionStitchScene *scene, GError **error)
{
  CuvArrangement *arrangement = &self->arrangement;
  const int back = cuv_rig_find_back_lens (&arrangement->rig);
  const int front = back < 0 ? g_bit_nth_lsf (arrangement->present, -1) : CUV_OTHER_LENS (back);
  CuvRig rig = { 0 };
  gboolean is_measured;

  if (!needs_360_search (self))
    return TRUE;

  const GstCudaVisionStitchInput *input = &scene->input[front];

  if (!may_be_360_camera (input)
      || !gst_cuda_vision_calibrator_is_due (&self->calibrator, CUV_CAMERA (front))
      || (input->lens_kind == CUV_LENS_KIND_AUTO
          && !cuv_frame_may_hold_two_circles (input->size, arrangement->setup[front].pixel_aspect)))
    return TRUE;
  if (!gst_cuda_vision_calibrator_place_360_camera (
          &self->calibrator, scene, front, &rig, &is_measured, error))
    return FALSE;
  if (!rig.placed || (back >= 0 && !is_measured))
    return TRUE;

  cuv_arrangement_turn_upright (arrangement, &rig);
  adopt_rig (self, &rig, rig.placed);
  self->has_default_lenses = !is_measured;
  self->store.is_outdated = is_measured; /* default lenses are not saved */
  if (back < 0)
    update_arrangement (self, scene);
  return TRUE;
}

/* Replaces the rig if the frames clearly contradict it. The checks end then, or once they have
 * confirmed all of its cameras that have a pad. */
static gboolean
check_rig (GstCudaVisionPlacer *self, const GstCudaVisionStitchScene *scene, GError **error)
{
  CuvArrangement *arrangement = &self->arrangement;
  const CuvCameraSet cameras = arrangement->present & arrangement->rig.placed;
  gboolean is_confirmed;
  CuvRig fresh;

  if (!self->needs_check || arrangement->by_hand || cuv_camera_set_count (cameras) < 2
      || cuv_rig_find_back_lens (&arrangement->rig) >= 0)
    return TRUE;
  if (!gst_cuda_vision_calibrator_check_rig (
          &self->calibrator, scene, arrangement, &is_confirmed, &fresh, error))
    return FALSE;
  if (!fresh.placed) {
    self->needs_check = !is_confirmed || cuv_rig_has_coincident_cameras (&arrangement->rig)
        || cameras != (arrangement->pads & arrangement->rig.placed);
    return TRUE;
  }
  self->needs_check = FALSE;

  if (self->store.given) {
    GST_ELEMENT_WARNING (self->element, RESOURCE, SETTINGS,
        ("The cameras are not where the rig file has them, and were placed anew. They may have "
         "moved, or traded pads"),
        (NULL));
  }
  cuv_arrangement_turn_upright (arrangement, &fresh);
  adopt_rig (self, &fresh, fresh.placed);
  return TRUE;
}

static gboolean
follow_displacements (
    GstCudaVisionPlacer *self, const GstCudaVisionStitchScene *scene, GError **error)
{
  CuvArrangement *arrangement = &self->arrangement;
  CuvCameraSet changed;

  if (!cuv_arrangement_get_calibrated (arrangement)
      || cuv_rig_find_back_lens (&arrangement->rig) >= 0)
    return TRUE;
  if (!gst_cuda_vision_calibrator_follow_displaced (&self->calibrator, scene,
          arrangement->present & arrangement->rig.placed, &arrangement->rig, &changed, error))
    return FALSE;
  if (!changed)
    return TRUE;

  CUV_FOR_CAMERAS (i, changed) {
    GST_INFO_OBJECT (scene->input[i].pad, "was displaced, and has a new place");
  }
  self->store.is_outdated = TRUE;
  cuv_framing_update_crop (&self->framing, &arrangement->rig);
  invalidate_maps (self);
  return TRUE;
}

/* lens=dual-fisheye is invalid beside other cameras. That is an error on the first frame. Later it
 * is a warning, and the pad's previous value stays in use. */
static gboolean
check_lens_kinds (GstCudaVisionPlacer *self, GstCudaVisionStitchScene *scene, GError **error)
{
  const CuvCameraSet pads = get_pads (scene);

  CUV_FOR_CAMERAS (i, cuv_camera_set_count (pads) > 1 ? pads : 0) {
    if (scene->input[i].lens_kind != CUV_LENS_KIND_DUAL_FISHEYE)
      continue;
    if (self->natural_size.width == 0) {
      g_set_error (error, CUV_ERROR, CUV_ERROR_INVALID,
          "%s: with lens=dual-fisheye it must be the only camera",
          GST_PAD_NAME (scene->input[i].pad));
      return FALSE;
    }
    warn_once (self, scene, CUV_CAMERA (i), "is not the only one, so lens=dual-fisheye is ignored");
    scene->input[i].lens_kind =
        self->lens_kind[i] == CUV_LENS_KIND_DUAL_FISHEYE ? CUV_LENS_KIND_AUTO : self->lens_kind[i];
  }
  return TRUE;
}

gboolean
gst_cuda_vision_placer_update (
    GstCudaVisionPlacer *self, GstCudaVisionStitchScene *scene, GError **error)
{
  if (!check_lens_kinds (self, scene, error))
    return FALSE;
  update_arrangement (self, scene);
  gst_cuda_vision_calibrator_advance_timers (&self->calibrator, scene);

  if (scene->calibrate == GST_CUDA_VISION_CALIBRATE_OFF) {
    warn_once (self, scene, get_omitted (&self->arrangement),
        "has no place, and is left out since calibrate is off. Set the pad's matrix or quads, or "
        "give a rig file that has it");
  } else if (!place_360_camera (self, scene, error) || !check_rig (self, scene, error)
      || !place_new_cameras (self, scene, error)
      || (scene->calibrate == GST_CUDA_VISION_CALIBRATE_CONTINUOUS
          && !follow_displacements (self, scene, error))) {
    return FALSE;
  }

  if (self->size_is_stale && self->arrangement.present) {
    self->natural_size = cuv_framing_get_size (
        &self->framing, &self->arrangement, scene->calibrate != GST_CUDA_VISION_CALIBRATE_OFF);
    self->size_is_stale = FALSE;
  }
  return gst_cuda_vision_rig_store_save (
      &self->store, self->element, &self->arrangement.rig, &self->framing.canvas, error);
}

CuvSize
gst_cuda_vision_placer_get_natural_size (const GstCudaVisionPlacer *self)
{
  return self->natural_size;
}

gboolean
gst_cuda_vision_placer_get_geometry (GstCudaVisionPlacer *self,
    const GstCudaVisionStitchScene *scene, const GstVideoInfo *output, CuvStitchParams *params,
    GError **error)
{
  const CuvSize size = { output->width, output->height };
  const double aspect = (double) output->par_n / output->par_d;
  int invalid_camera;

  if (!cuv_size_equal (size, self->maps_size) || aspect != self->maps_aspect) {
    invalidate_maps (self);
    memset (&self->geometry, 0, sizeof self->geometry);
    if (!cuv_framing_get_cameras (&self->framing, &self->arrangement, size, aspect, &self->geometry,
            &invalid_camera, error)) {
      g_prefix_error (error, "%s: ", GST_PAD_NAME (scene->input[invalid_camera].pad));
      return FALSE;
    }
    self->maps_size = size;
    self->maps_aspect = aspect;
  }

  *params = self->geometry;
  cuv_framing_get_view (&self->framing, &self->arrangement, size, aspect, params);
  CUV_FOR_CAMERAS (i, cuv_arrangement_get_shown (&self->arrangement))
    params->camera[i].mask = scene->input[i].mask;
  return TRUE;
}

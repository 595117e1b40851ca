/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keypoints and descriptors, read from the meta or from a file of OpenCV's results. */
#pragma once

#include "tests/support/rig.h"

#define FEATURES_META "GstCudaVisionFeaturesMeta"

typedef struct {
  float x, y, size, angle, response;
  gint32 octave, laplacian;
} Keypoint;

typedef struct {
  guint count, descriptor_size;
  gboolean truncated;
  Keypoint *keypoints;
  float *descriptors;
} Features;

/* Asserts what holds for every frame: sizes, finite values, ranges, unit length and order. */
Features *features_new_from_sample (GstSample *sample);
Features *features_load (const char *directory, const char *name);
void features_free (Features *features);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Features, features_free)

Features *features_process (Rig *rig, const Frame *frame);

/* `part` must be the first keypoints and descriptors of `whole`, to the bit. */
void features_assert_prefix (const Features *part, const Features *whole, const char *what);
void features_assert_equal (const Features *actual, const Features *expected, const char *what);

/* The index of the keypoint with the same size and octave within 0.1 px, or -1. */
int features_find (const Features *features, const Keypoint *keypoint);
/* 99% of each set must be found in the other. Prints both shares. */
void features_assert_same_points (
    const Features *actual, const Features *expected, const char *what);

double features_distance (const Features *a, guint i, const Features *b, guint j);
/* The index of the descriptor in `b` that is nearest to a's i-th. `ratio` gets its distance over
 * that of the second nearest. */
guint features_nearest (const Features *a, guint i, const Features *b, double *ratio);

/* Asserts that `ours` agrees with OpenCV as the manual promises. Prints the figures. */
void features_assert_parity (const Features *ours, const Features *opencv, const char *what);

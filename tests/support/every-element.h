/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Launch lines that hold each element of the build. An element's name is in `every_element`. */
#pragma once

#include "config.h"

#include "tests/support/rig.h"

/* The features of the last detector are the ones that go on. */
#ifdef HAVE_SURF
#define EVERY_DETECTOR \
  "cudasift name=sift max-features=4 upscale=false ! cudasurf name=surf max-features=100"
#else
#define EVERY_DETECTOR "cudasift name=sift max-features=100"
#endif
#define EVERY_MEASUREMENT                                                                         \
  EVERY_DETECTOR " ! cudahomography name=homography mode=previous ! cudastabilize name=stabilize" \
                 " max-zoom=0" /* or it would hold the first frames */

/* From device memory to device memory. */
#define EVERY_FILTER                                                                              \
  "cudalens name=lens camera-matrix=90,90,47.5,31.5 distortion=-0.1,0,0,0,0 ! " EVERY_MEASUREMENT \
  " ! cudavisionlog name=log location=/dev/null ! cudavisionoverlay name=overlay "                \
  "! cudaredact name=redact regions=10,10,20,20 "                                                 \
  "! cudawarpperspective name=warp use-meta=true"

/* The ends of such a line. */
#define EVERY_UPLOAD UPLOAD " name=upload"
#define EVERY_DOWNLOAD DOWNLOAD " name=download"
#define EVERY_TENSOR "cudawarptensor name=tensor width=32 height=32"
#define EVERY_CROPS "cudacroptensor name=crops width=16 height=16 batch-size=2 regions=0,0,50%,50%"
#define EVERY_BATCH "cudabatchtensor name=batch width=32 height=32"
#define EVERY_STITCH "cudastitch name=stitch sink_0::matrix=1,0,0,0,1,0 sink_1::matrix=1,0,40,0,1,0"

static const char *const every_element[] = { "upload", "lens", "sift",
#ifdef HAVE_SURF
  "surf",
#endif
  "homography", "stabilize", "log", "overlay", "redact", "warp", "download", "tensor", "crops",
  "batch", "stitch" };

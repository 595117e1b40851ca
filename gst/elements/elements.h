/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The elements that the plugin registers. */
#pragma once

#include <gst/gst.h>

#define GST_CUDA_VISION_AUTHOR "The cudavision authors"

GST_ELEMENT_REGISTER_DECLARE (cudabatchtensor)
GST_ELEMENT_REGISTER_DECLARE (cudacroptensor)
GST_ELEMENT_REGISTER_DECLARE (cudadeshake)
GST_ELEMENT_REGISTER_DECLARE (cudahomography)
GST_ELEMENT_REGISTER_DECLARE (cudalens)
GST_ELEMENT_REGISTER_DECLARE (cudaredact)
GST_ELEMENT_REGISTER_DECLARE (cudastabilize)
GST_ELEMENT_REGISTER_DECLARE (cudasift)
GST_ELEMENT_REGISTER_DECLARE (cudastitch)
GST_ELEMENT_REGISTER_DECLARE (cudasurf)
GST_ELEMENT_REGISTER_DECLARE (cudavisiondownload)
GST_ELEMENT_REGISTER_DECLARE (cudavisionlog)
GST_ELEMENT_REGISTER_DECLARE (cudavisionoverlay)
GST_ELEMENT_REGISTER_DECLARE (cudavisionupload)
GST_ELEMENT_REGISTER_DECLARE (cudawarpperspective)
GST_ELEMENT_REGISTER_DECLARE (cudawarptensor)

/* The types of which cudadeshake is made. */
GType gst_cuda_vision_homography_get_type (void);
GType gst_cuda_vision_stabilize_get_type (void);
GType gst_cuda_vision_upload_get_type (void);
GType gst_cuda_vision_warp_get_type (void);

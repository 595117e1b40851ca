/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that warp a float image. They are the plain sampler, and read the input in place. */
#include "cuda/render/warp/floats.h"
#include "cuda/render/warp/resample.h"

namespace floats
{

/* With a constant mask of channels, all taps are loaded before the first one is needed. */
template <int FLOAT_BYTES, unsigned CHANNELS>
CUV_DEVICE void
warp_channels (const CuvWarpGeneralArgs &args, int x, int y)
{
  CuvImageSampler sampler = args.sampler;
  CuvFiltered sample;
  CuvPosition at;

  /* These change nothing, but the compiler then drops the tests, and finds each tap's offset once.
   */
  sampler.weighs_alpha &= CHANNELS >> CUV_ALPHA;
  sampler.chroma_follows_luma = false;
#pragma unroll
  for (CuvChannel &channel : sampler.image.channel) {
    channel.pitch = args.sampler.image.channel[0].pitch;
    channel.step = args.sampler.image.channel[0].step;
  }

  if (cuv_homography_locate (&args.grid[0].map.matrix, x, y, &at))
    cuv_sample_point_as (&sampler, CHANNELS, at, CUV_INTERPOLATION_LINEAR, FLOAT_BYTES, &sample);
  else
    cuv_sample_border (&sampler, &sample);
  cuv_warp_store_to_floats (&args.dst, CHANNELS, x, y, sample.value, FLOAT_BYTES);
}

/* For a homography without a clip, between images with the same channels and type. The input's
 * channels all have one pitch and one step. */
template <int FLOAT_BYTES>
CUV_DEVICE void
warp_linearly (const CuvWarpGeneralArgs *args, int x, int y)
{
  if (args->dst.n_channels == 4)
    warp_channels<FLOAT_BYTES, 15> (*args, x, y);
  else if (args->dst.n_channels == 3)
    warp_channels<FLOAT_BYTES, 7> (*args, x, y);
  else
    warp_channels<FLOAT_BYTES, 1> (*args, x, y);
}

} // namespace floats

#define FLOAT_KERNEL(name, warp_pixel)                                                       \
  extern "C" __global__ void __launch_bounds__ (CUV_FLOATS_THREADS)                          \
      name (const CuvWarpGeneralArgs __grid_constant__ args)                                 \
  {                                                                                          \
    const int x = blockIdx.x * CUV_FLOATS_TILE_WIDTH + threadIdx.x % CUV_FLOATS_TILE_WIDTH;  \
    const int y = blockIdx.y * CUV_FLOATS_TILE_HEIGHT + threadIdx.x / CUV_FLOATS_TILE_WIDTH; \
                                                                                             \
    wait_for_previous_kernel ();                                                             \
    if (x < args.dst.width && y < args.dst.height)                                           \
      warp_pixel (&args, x, y);                                                              \
  }

FLOAT_KERNEL (cuv_warp_floats, cuv_warp_one_float_sample)
FLOAT_KERNEL (cuv_warp_linear_float16, floats::warp_linearly<2>)
FLOAT_KERNEL (cuv_warp_linear_float32, floats::warp_linearly<4>)

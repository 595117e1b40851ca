/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The warps that people run: shrinks, a network's input, deep and packed formats, and lenses. */
#include "cuda/geometry/lens.h"
#include "tests/bench/bench.h"

#define HD     \
  {            \
    1920, 1080 \
  }
#define UHD    \
  {            \
    3840, 2160 \
  }
#define NET  \
  {          \
    640, 640 \
  }

typedef enum {
  STRETCH,
  KEYSTONE,
  ROAD,
  TURN,
  REFLECT,
  TILED,
  PINHOLE,
  FISHEYE,
  TENSOR,
  SCALED_TENSOR,
  SPHERE,
  WIDE_VIEW,
  FLOOR,
  HORIZON,
  PQ
} Kind;

typedef struct {
  const char *name;
  const char *from, *to, *peer; /* formats; the last is what NPP warps in their place, if any */
  CuvSize src, dst;
  CuvInterpolation interpolation;
  Kind kind;
} Case;

#define AREA CUV_INTERPOLATION_AREA
#define LINEAR CUV_INTERPOLATION_LINEAR
#define AUTO CUV_INTERPOLATION_AUTO
#define CUBIC CUV_INTERPOLATION_CUBIC

/* clang-format off */
static const Case cases[] = {
  { "everyday/area/NV12/half", "NV12", "NV12", "I420", UHD, HD, AREA, STRETCH },
  { "everyday/area/RGBA/half", "RGBA", "RGBA", "RGBA", UHD, HD, AREA, STRETCH },
  { "everyday/area/NV12-RGBP/net-4K", "NV12", "RGBP", "RGB", UHD, NET, AREA, STRETCH },
  { "everyday/area/NV12-RGBP/net-1080p", "NV12", "RGBP", "RGB", HD, NET, AREA, STRETCH },
  { "everyday/area/NV12/road", "NV12", "NV12", "I420", HD, { 900, 1200 }, AREA, ROAD },
  { "everyday/area/GRAY8/tiled", "GRAY8", "GRAY8", NULL, UHD, UHD, AREA, TILED },
  { "everyday/auto/NV12-float32/1080p-to-224", "NV12", "RGBP", NULL, HD, { 224, 224 }, AUTO, SCALED_TENSOR },
  { "everyday/auto/NV12-float32/net-1080p", "NV12", "RGBP", NULL, HD, NET, AUTO, SCALED_TENSOR },
  { "everyday/auto/fisheye/equirectangular-360", "NV12", "NV12", NULL, UHD, UHD, AUTO, SPHERE },
  { "everyday/auto/fisheye/view-120/to-640x360", "NV12", "NV12", NULL, UHD, { 640, 360 }, AUTO, WIDE_VIEW },
  { "everyday/auto/NV12/floor", "NV12", "NV12", NULL, HD, HD, AUTO, FLOOR },
  { "everyday/auto/NV12/horizon", "NV12", "NV12", NULL, HD, HD, AUTO, HORIZON },
  { "everyday/auto/RGBA/to-640x360", "RGBA", "RGBA", NULL, UHD, { 640, 360 }, AUTO, STRETCH },
  { "everyday/auto/PQ-to-SDR/3840x2160", "P010_10LE", "NV12", NULL, UHD, UHD, AUTO, PQ },
  { "everyday/linear/NV12-RGBP/net-4K", "NV12", "RGBP", "RGB", UHD, NET, LINEAR, STRETCH },
  { "everyday/linear/NV12-RGBP/net-1080p", "NV12", "RGBP", "RGB", HD, NET, LINEAR, STRETCH },
  { "everyday/linear/NV12/turn", "NV12", "NV12", "I420", UHD, { 2160, 3840 }, LINEAR, TURN },
  { "everyday/linear/NV12/reflect", "NV12", "NV12", "I420", UHD, UHD, LINEAR, REFLECT },
  { "everyday/linear/RGBA/opaque", "RGBA", "RGBA", "RGBA", UHD, UHD, LINEAR, KEYSTONE },
  { "everyday/cubic/RGBA/opaque", "RGBA", "RGBA", "RGBA", UHD, UHD, CUBIC, KEYSTONE },
  { "warp/linear/P010_10LE/3840x2160/keystone", "P010_10LE", "P010_10LE", "I420", UHD, UHD, LINEAR, KEYSTONE },
  { "warp/cubic/P010_10LE/3840x2160/keystone", "P010_10LE", "P010_10LE", "I420", UHD, UHD, CUBIC, KEYSTONE },
  { "warp/linear/GRAY16_LE/3840x2160/keystone", "GRAY16_LE", "GRAY16_LE", "GRAY8", UHD, UHD, LINEAR, KEYSTONE },
  { "warp/linear/YUY2/1920x1080/keystone", "YUY2", "YUY2", "I420", HD, HD, LINEAR, KEYSTONE },
  { "convert/linear/YUY2-NV12/1920x1080/keystone", "YUY2", "NV12", "I420", HD, HD, LINEAR, KEYSTONE },
  { "convert/linear/I420-NV12/1920x1080/keystone", "I420", "NV12", "I420", HD, HD, LINEAR, KEYSTONE },
  { "convert/linear/BGRx-NV12/1920x1080/keystone", "BGRx", "NV12", "I420", HD, HD, LINEAR, KEYSTONE },
  { "convert/linear/BGR-RGB/1920x1080/keystone", "BGR", "RGB", "RGB", HD, HD, LINEAR, KEYSTONE },
  { "convert/linear/NV12-RGBP/1920x1080/keystone", "NV12", "RGBP", "RGB", HD, HD, LINEAR, KEYSTONE },
  { "convert/linear/NV12-GRAY8/1920x1080/keystone", "NV12", "GRAY8", "GRAY8", HD, HD, LINEAR, KEYSTONE },
  { "convert/cubic/NV12-RGBA/1920x1080/keystone", "NV12", "RGBA", "RGBA", HD, HD, CUBIC, KEYSTONE },
  { "lens/GRAY8/3840x2160", "GRAY8", "GRAY8", "GRAY8", UHD, UHD, LINEAR, PINHOLE },
  { "lens/RGBA/3840x2160", "RGBA", "RGBA", "RGBA", UHD, UHD, LINEAR, PINHOLE },
  { "lens/NV12/3840x2160", "NV12", "NV12", NULL, UHD, UHD, LINEAR, PINHOLE },
  { "fisheye/NV12/3840x2160", "NV12", "NV12", NULL, UHD, UHD, LINEAR, FISHEYE },
  { "tensor/NV12-float32/net-1080p", "NV12", "RGBP", NULL, HD, NET, LINEAR, TENSOR },
};
/* clang-format on */

/* The fisheye is a car's front camera of 960x640, scaled to the frame. */
static CuvLens
make_lens (Kind kind, CuvSize size)
{
  const double focal = 0.7 * size.width, x = size.width / 960.0, y = size.height / 640.0;
  CuvLensParams params = kind == PINHOLE
      ? (CuvLensParams){ CUV_LENS_PINHOLE,
          { { focal, 0, (size.width - 1) / 2.0, 0, focal, (size.height - 1) / 2.0, 0, 0, 1 } },
          { -0.28, 0.07 } }
      : (CuvLensParams){ CUV_LENS_FISHEYE,
          { { 302.45 * x, 0, 496.64 * x, 0, 320.75 * y, 331.2 * y, 0, 0, 1 } },
          { -0.04374, 0.02169, -0.02639, 0.00841 } };

  params.rotation = CUV_MATRIX_IDENTITY;
  params.new_camera = params.camera;
  return cuv_lens_from_params (&params);
}

/* An equidistant fisheye with a focal length of 1100 pixels, into a view of 360 degrees or a
 * perspective one of 120. */
static CuvLens
make_view (const Case *self)
{
  const CuvSize src = self->src, dst = self->dst;
  const double focal = dst.width / (2 * (self->kind == SPHERE ? G_PI : tan (G_PI / 3)));

  return cuv_lens_from_params (&(CuvLensParams){ CUV_LENS_FISHEYE,
      { { 1100, 0, (src.width - 1) / 2.0, 0, 1100, (src.height - 1) / 2.0, 0, 0, 1 } }, { 0 },
      CUV_MATRIX_IDENTITY,
      { { focal, 0, (dst.width - 1) / 2.0, 0, focal, (dst.height - 1) / 2.0, 0, 0, 1 } },
      self->kind == SPHERE ? CUV_VIEW_EQUIRECTANGULAR : CUV_VIEW_PERSPECTIVE });
}

/* As the elements do with dst-quad="45%,50% 55%,50% 100%,100% 0,100%". */
static void
lay_on_floor (CuvWarpParams *params, CuvSize size)
{
  const CuvQuad frame = cuv_quad_from_bounds (cuv_bounds_from_size (size, 1));

  params->border = CUV_BORDER_REPLICATE;
  params->map.clips = TRUE;
  params->map.clip = frame;
  params->map.clip.corner[0] = (CuvPoint){ 0.45 * size.width, 0.5 * size.height };
  params->map.clip.corner[1] = (CuvPoint){ 0.55 * size.width, 0.5 * size.height };
  MUST (cuv_map_from_quads (&params->map.matrix, &frame, &params->map.clip, &error));
}

static gboolean
is_tensor (const Case *self)
{
  return self->kind == TENSOR || self->kind == SCALED_TENSOR;
}

static CuvWarpParams
make_params (const Case *self)
{
  static const CuvQuad road = { { { 840, 690 }, { 1080, 690 }, { 1680, 1080 }, { 300, 1080 } } };
  static const CuvQuad ground = { { { -0.5, -0.5 }, { 899.5, -0.5 }, { 899.5, 1199.5 },
      { -0.5, 1199.5 } } };
  const double x = (double) self->src.width / self->dst.width,
               y = (double) self->src.height / self->dst.height;
  CuvWarpParams params = { { { { x, 0, (x - 1) / 2, 0, y, (y - 1) / 2, 0, 0, 1 } } },
    self->interpolation,
    self->kind == REFLECT || self->kind == TILED ? CUV_BORDER_REFLECT : CUV_BORDER_CONSTANT,
    0xff000000 };

  if (self->kind == KEYSTONE || self->kind == PQ)
    keystone_map (self->src.width, self->src.height, params.map.matrix.m);
  else if (self->kind == ROAD)
    MUST (cuv_map_from_quads (&params.map.matrix, &road, &ground, &error));
  else if (self->kind == TURN)
    params.map.matrix = (CuvMatrix){ { 0, 1, 0, -1, 0, 2159, 0, 0, 1 } };
  else if (self->kind == REFLECT)
    params.map.matrix = (CuvMatrix){ { 0.9995, -0.03, 60, 0.03, 0.9995, -90, 0, 0, 1 } };
  else if (self->kind == TILED)
    params.map.matrix = (CuvMatrix){ { 50, 0, 0, 0, 50, 0, 0, 0, 1 } };
  else if (self->kind == PINHOLE || self->kind == FISHEYE)
    params.map.lens = make_lens (self->kind, self->src);
  else if (self->kind == SPHERE || self->kind == WIDE_VIEW)
    params.map = (CuvMap){ CUV_MATRIX_IDENTITY, make_view (self) };
  else if (self->kind == FLOOR)
    lay_on_floor (&params, self->src);
  else if (self->kind == HORIZON)
    params.map.matrix = (CuvMatrix){ { 1, 0, 0, 0, 1, 0, 0, -0.002, 1 } };
  else if (is_tensor (self))
    params.store = (CuvStore){ CUV_STORE_FLOAT32, { 1.0f / 255, 1.0f / 255, 1.0f / 255 } };

  /* As the elements do when they only scale. */
  if (self->kind == SCALED_TENSOR)
    params.border = CUV_BORDER_REPLICATE;
  return params;
}

typedef struct {
  const Frames *frames;
  const float *table;
} Remap;

static void
remap_with_npp (Bench *bench, int index, gpointer data)
{
  const Remap *remap = data;

  npp_remap (
      pool_pick (remap->frames->dst, index), pool_pick (remap->frames->src, index), remap->table);
}

static double
time_remap (Bench *bench, const Frames *frames, CuvSize size)
{
  const gsize count = (gsize) size.width * size.height;
  g_autofree float *table = g_new (float, 2 * count);
  g_autoptr (CuvBlock) block = NULL;

  for (int i = 0; i < (int) count; i++) {
    const int x = i % size.width, y = i / size.width;
    CuvPoint at = { -2, -2 };

    cuv_lens_to_frame (&frames->params.map.lens, (CuvVector){ x, y, 1 }, &at);
    table[i] = (float) at.x;
    table[count + i] = (float) at.y;
  }
  MUST (
      block = cuv_block_new (bench->device, CUV_MEMORY_DEVICE, 2 * count * sizeof *table, &error));
  block_write (block, bench->stream, table);
  return time_on_device (
      bench, remap_with_npp, &(Remap){ frames, (const float *) cuv_block_get_data (block) });
}

static double
time_case (Bench *bench, const Case *self, gboolean with_npp)
{
  const CuvSize room = { self->dst.width * (is_tensor (self) ? 4 : 1), self->dst.height };
  g_autoptr (GPtrArray) src = pool_new (
      bench, gst_video_format_from_string (with_npp ? self->peer : self->from), self->src, TRUE);
  g_autoptr (GPtrArray) dst =
      pool_new (bench, gst_video_format_from_string (with_npp ? self->peer : self->to), room, TRUE);
  Frames frames = { src, dst, make_params (self) };

  for (guint i = 0; self->kind == PQ && i < src->len; i++) {
    Picture *picture = src->pdata[i];

    picture->image.transfer = CUV_TRANSFER_PQ;
    picture->image.primaries = CUV_PRIMARIES_BT2020;
  }
  if (with_npp && self->kind == PINHOLE)
    return time_remap (bench, &frames, self->dst);
  return time_on_device (bench, with_npp ? warp_frames_with_npp : warp_frames, &frames);
}

void
bench_everyday (Bench *bench)
{
  for (const Case *self = cases; self < cases + G_N_ELEMENTS (cases); self++) {
    if (!report_wants (self->name))
      continue;

    Figures figures = { time_case (bench, self, FALSE), .peer = "NPP" };

    if (self->peer && bench->has_npp) {
      figures.peer_us = time_case (bench, self, TRUE);
      report_add (
          self->name, figures, "NPP %s %s", self->kind == PINHOLE ? "remaps" : "warps", self->peer);
    } else {
      report_add (self->name, figures, "to %dx%d", self->dst.width, self->dst.height);
    }
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA driver, opened at run time, so that the plugin loads on machines without one. */
#pragma once

#include <cuda.h>

#include "cuda/common/error.h"

/* The driver functions that we call. cuda.h defines some of these names as macros for versioned
 * symbols, such as cuMemAlloc_v2, and the table then holds the versioned symbol. */
#define CUV_DRIVER_FUNCTIONS(X)         \
  X (cuInit)                            \
  X (cuDriverGetVersion)                \
  X (cuGetErrorName)                    \
  X (cuGetErrorString)                  \
  X (cuDeviceGet)                       \
  X (cuDeviceGetCount)                  \
  X (cuDeviceGetName)                   \
  X (cuDeviceGetAttribute)              \
  X (cuDevicePrimaryCtxRetain)          \
  X (cuDevicePrimaryCtxRelease)         \
  X (cuCtxPushCurrent)                  \
  X (cuCtxPopCurrent)                   \
  X (cuCtxSynchronize)                  \
  X (cuThreadExchangeStreamCaptureMode) \
  X (cuLibraryLoadData)                 \
  X (cuLibraryUnload)                   \
  X (cuLibraryGetKernel)                \
  X (cuKernelGetFunction)               \
  X (cuFuncGetAttribute)                \
  X (cuLaunchKernel)                    \
  X (cuLaunchKernelEx)                  \
  X (cuGraphCreate)                     \
  X (cuGraphDestroy)                    \
  X (cuGraphAddKernelNode)              \
  X (cuGraphInstantiateWithFlags)       \
  X (cuGraphExecKernelNodeSetParams)    \
  X (cuGraphExecDestroy)                \
  X (cuGraphLaunch)                     \
  X (cuStreamCreate)                    \
  X (cuStreamDestroy)                   \
  X (cuStreamQuery)                     \
  X (cuStreamSynchronize)               \
  X (cuStreamWaitEvent)                 \
  X (cuEventCreate)                     \
  X (cuEventDestroy)                    \
  X (cuEventRecord)                     \
  X (cuEventQuery)                      \
  X (cuEventSynchronize)                \
  X (cuMemAlloc)                        \
  X (cuMemFree)                         \
  X (cuMemHostAlloc)                    \
  X (cuMemFreeHost)                     \
  X (cuMemcpy2DAsync)                   \
  X (cuMemcpy3DPeerAsync)               \
  X (cuPointerGetAttribute)             \
  X (cuTexObjectCreate)                 \
  X (cuTexObjectDestroy)

typedef struct {
#define CUV_DRIVER_MEMBER(name) __typeof__ (name) *name; /* NOLINT(bugprone-macro-parentheses) */
  CUV_DRIVER_FUNCTIONS (CUV_DRIVER_MEMBER)
#undef CUV_DRIVER_MEMBER
  CUresult (*cuCtxRecordEvent) (CUcontext context, CUevent event); /* NULL before CUDA 12.5 */
} CuvDriver;

/* The first successful cuv_driver_load() fills this table, which never changes afterwards. */
extern CuvDriver cuv_driver;

gboolean cuv_driver_load (GError **error);
gboolean cuv_driver_check (CUresult result, const char *call, GError **error);

/* Calls the driver. A failure gives FALSE and an error that names the call and CUDA's reason. */
#define CUV_CALL(error, name, ...) cuv_driver_check (cuv_driver.name (__VA_ARGS__), #name, error)

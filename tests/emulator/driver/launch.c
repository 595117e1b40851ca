/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Libraries and launches. The code that a caller loads is ignored: the same kernels, compiled for
 * the CPU, are symbols of this library. */
#include "driver/driver.h"
#include "kernel/runtime.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ARGUMENT_SIZE 4096
#define ARGUMENT_ALIGNMENT 64

typedef struct {
  GPtrArray *kernels;
} Library;

/* CUkernel and CUfunction both point to one of these. */
typedef struct {
  const char *name;
  EmuKernelFunc entry;
} Kernel;

static GHashTable *loaded_kernels;

static EmuKernelFunc
find_entry (const char *name)
{
  Dl_info self;

  if (!dladdr (&loaded_kernels, &self))
    return NULL;

  void *module = dlopen (self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  void *entry = dlsym (module, name);
  dlclose (module);
  return (EmuKernelFunc) entry;
}

static gboolean
is_loaded (gconstpointer kernel)
{
  return loaded_kernels && g_hash_table_contains (loaded_kernels, kernel);
}

static void
free_kernel (gpointer kernel)
{
  g_hash_table_remove (loaded_kernels, kernel);
  g_free (kernel);
}

CUresult
cuLibraryLoadData (CUlibrary *handle, const void *code, CUjit_option *jit_options,
    void **jit_values, unsigned n_jit_options, CUlibraryOption *options, void **values,
    unsigned n_options)
{
  static const guint8 fatbin_magic[] = { 0x50, 0xed, 0x55, 0xba };

  EMU_ENTER (EMU_NEEDS_INIT);
  EMU_REQUIRE (code && !memcmp (code, fatbin_magic, sizeof fatbin_magic), CUDA_ERROR_INVALID_IMAGE);
  if (!loaded_kernels)
    loaded_kernels = g_hash_table_new (NULL, NULL);
  Library *library = g_new (Library, 1);
  library->kernels = g_ptr_array_new_with_free_func (free_kernel);
  *handle = emu_handle_add (EMU_LIBRARY, library);
  return CUDA_SUCCESS;
}

CUresult
cuLibraryUnload (CUlibrary handle)
{
  EMU_ENTER_DESPITE_FAULT (EMU_NEEDS_INIT);
  Library *library = emu_handle_take (EMU_LIBRARY, handle);
  EMU_REQUIRE (library, CUDA_ERROR_INVALID_HANDLE);
  g_ptr_array_unref (library->kernels);
  g_free (library);
  return call.fault;
}

CUresult
cuLibraryGetKernel (CUkernel *handle, CUlibrary library_handle, const char *name)
{
  EMU_ENTER (EMU_NEEDS_INIT);
  Library *library = emu_handle_find (EMU_LIBRARY, library_handle);
  EMU_REQUIRE (library, CUDA_ERROR_INVALID_HANDLE);
  Kernel kernel = { g_intern_string (name), find_entry (name) };
  if (!kernel.entry)
    return CUDA_ERROR_NOT_FOUND;
  *handle = g_memdup2 (&kernel, sizeof kernel);
  g_ptr_array_add (library->kernels, *handle);
  g_hash_table_add (loaded_kernels, *handle);
  return CUDA_SUCCESS;
}

CUresult
cuKernelGetFunction (CUfunction *function, CUkernel kernel)
{
  EMU_ENTER (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (is_loaded (kernel), CUDA_ERROR_INVALID_HANDLE);
  *function = (CUfunction) kernel;
  return CUDA_SUCCESS;
}

CUresult
cuFuncGetAttribute (int *value, CUfunction_attribute attribute, CUfunction function)
{
  EMU_ENTER (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (is_loaded (function), CUDA_ERROR_INVALID_HANDLE);
  EMU_REQUIRE (attribute == CU_FUNC_ATTRIBUTE_PTX_VERSION, CUDA_ERROR_NOT_SUPPORTED);
  *value = 90; /* so that kernels are launched as on the newest GPUs */
  return CUDA_SUCCESS;
}

static const void *
find_extra (void **extra, const void *key)
{
  for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == key)
      return extra[1];
  }
  return NULL;
}

static gboolean
fits (EmuDim size, unsigned max_x, unsigned max_y, unsigned max_z)
{
  return size.x - 1 < max_x && size.y - 1 < max_y && size.z - 1 < max_z;
}

static void
run_launch (gpointer launch)
{
  emu_grid_run (launch);
}

static void
free_launch (gpointer data)
{
  EmuLaunch *launch = data;

  free (launch->argument);
  g_free (launch);
}

CUresult
emu_launch_prepare (EmuCall call, const CUDA_KERNEL_NODE_PARAMS *params, EmuWork *work)
{
  const EmuDim grid = { params->gridDimX, params->gridDimY, params->gridDimZ };
  const EmuDim block = { params->blockDimX, params->blockDimY, params->blockDimZ };
  const void *argument = find_extra (params->extra, CU_LAUNCH_PARAM_BUFFER_POINTER);
  const size_t *size = find_extra (params->extra, CU_LAUNCH_PARAM_BUFFER_SIZE);

  EMU_REQUIRE (is_loaded (params->func), CUDA_ERROR_INVALID_HANDLE);
  EMU_REQUIRE (fits (grid, G_MAXINT32, 65535, 65535), CUDA_ERROR_INVALID_VALUE);
  EMU_REQUIRE (fits (block, 1024, 1024, 64), CUDA_ERROR_INVALID_VALUE);
  EMU_REQUIRE (block.x * block.y * block.z <= EMU_MAX_THREADS, CUDA_ERROR_INVALID_VALUE);
  /* Only `extra` tells the size of the argument, which must be kept until the kernel runs. */
  EMU_REQUIRE (!params->kernelParams && argument && size && params->sharedMemBytes == 0,
      CUDA_ERROR_NOT_SUPPORTED);
  EMU_REQUIRE (*size > 0 && *size <= MAX_ARGUMENT_SIZE, CUDA_ERROR_INVALID_VALUE);

  const Kernel *kernel = (const Kernel *) params->func;
  EmuLaunch launch = { kernel->name, kernel->entry, grid, block };
  if (posix_memalign (&launch.argument, ARGUMENT_ALIGNMENT, *size) != 0)
    return CUDA_ERROR_OUT_OF_MEMORY;
  memcpy (launch.argument, argument, *size);
  *work = (EmuWork){ run_launch, g_memdup2 (&launch, sizeof launch), free_launch };
  return CUDA_SUCCESS;
}

CUresult
cuLaunchKernel (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
    unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream handle,
    void **parameters, void **extra)
{
  const CUDA_KERNEL_NODE_PARAMS params = { function, grid_x, grid_y, grid_z, block_x, block_y,
    block_z, shared_bytes, parameters, extra };
  EmuWork work = { 0 };

  EMU_ENTER (EMU_NEEDS_CONTEXT);
  EmuStream *stream = emu_stream_find (handle);
  EMU_REQUIRE (stream, CUDA_ERROR_INVALID_HANDLE);

  const CUresult result = emu_launch_prepare (call, &params, &work);

  if (result == CUDA_SUCCESS)
    emu_stream_queue (stream, work.run, work.data, work.destroy);
  return result;
}

/* This is counted, and fails on request, as cuLaunchKernel. No kernel starts early here. */
CUresult
cuLaunchKernelEx (
    const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra)
{
  if (config->numAttrs != 1
      || config->attrs->id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
    return CUDA_ERROR_NOT_SUPPORTED;
  return cuLaunchKernel (function, config->gridDimX, config->gridDimY, config->gridDimZ,
      config->blockDimX, config->blockDimY, config->blockDimZ, config->sharedMemBytes,
      config->hStream, parameters, extra);
}

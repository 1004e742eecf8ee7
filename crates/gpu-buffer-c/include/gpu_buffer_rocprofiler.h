/* rocprofiler's names for gpu-buffer, so that a tool's buffer callback compiles as it is.
 *
 * If the tool uses rocprofiler's own headers, include those first. Their types are then used, and the
 * buffer functions below take the place of theirs. Compile as C++ if the callback may throw.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef GPU_BUFFER_ROCPROFILER_H
#define GPU_BUFFER_ROCPROFILER_H

#include <stdio.h>
#include <stdlib.h>

#include "gpu_buffer.h"

#ifdef __cplusplus
#include <exception>
#endif

#ifndef ROCPROFILER_API
typedef struct { uint64_t handle; } rocprofiler_context_id_t;
typedef struct { uint64_t handle; } rocprofiler_buffer_id_t;
typedef struct { uint64_t handle; } rocprofiler_callback_thread_t;
typedef gpu_buffer_record_header rocprofiler_record_header_t;

typedef enum {
  ROCPROFILER_STATUS_SUCCESS = 0,
  ROCPROFILER_STATUS_ERROR = 1,
  ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND = 3,
  ROCPROFILER_STATUS_ERROR_BUFFER_BUSY = 13,
  ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT = 18,
  ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES = 28
} rocprofiler_status_t;

typedef enum {
  ROCPROFILER_BUFFER_POLICY_NONE,
  ROCPROFILER_BUFFER_POLICY_DISCARD,
  ROCPROFILER_BUFFER_POLICY_LOSSLESS
} rocprofiler_buffer_policy_t;

typedef enum {
  ROCPROFILER_BUFFER_CATEGORY_NONE,
  ROCPROFILER_BUFFER_CATEGORY_TRACING,
  ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING,
  ROCPROFILER_BUFFER_CATEGORY_COUNTERS
} rocprofiler_buffer_category_t;

typedef void (*rocprofiler_buffer_tracing_cb_t)(rocprofiler_context_id_t, rocprofiler_buffer_id_t,
                                                rocprofiler_record_header_t **, size_t, void *,
                                                uint64_t);

static inline uint64_t rocprofiler_record_header_compute_hash(uint32_t category, uint32_t kind) {
  return category | (uint64_t)kind << 32;
}
#endif

typedef struct {
  rocprofiler_buffer_tracing_cb_t callback;
  void *data;
} gpu_buffer_rocprofiler_tool;

static inline void gpu_buffer_rocprofiler_deliver(uint64_t context_id, uint64_t buffer_id,
                                                  gpu_buffer_record_header **headers, size_t count,
                                                  void *data, uint64_t drop_count) {
  const gpu_buffer_rocprofiler_tool *tool = (const gpu_buffer_rocprofiler_tool *)data;
  rocprofiler_context_id_t context = {context_id};
  rocprofiler_buffer_id_t buffer = {buffer_id};
  rocprofiler_record_header_t **records = (rocprofiler_record_header_t **)headers;
  /* rocprofiler never sends an empty batch, and its samples throw on one. */
  if (count == 0) return;
#ifdef __cpp_exceptions
  try {
    tool->callback(context, buffer, records, count, tool->data, drop_count);
  } catch (const std::exception &error) {
    fprintf(stderr, "gpu-buffer: a buffer's callback threw: %s\n", error.what());
  } catch (...) {
    fprintf(stderr, "gpu-buffer: a buffer's callback threw\n");
  }
#else
  tool->callback(context, buffer, records, count, tool->data, drop_count);
#endif
}

/* A dropped record is no error to rocprofiler. It shows in the callback's drop count. */
static inline rocprofiler_status_t gpu_buffer_rocprofiler_status(int status) {
  switch (status) {
    case GPU_BUFFER_SUCCESS:
    case GPU_BUFFER_DROPPED: return ROCPROFILER_STATUS_SUCCESS;
    case GPU_BUFFER_ERROR_INVALID_ARGUMENT: return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    case GPU_BUFFER_ERROR_NOT_FOUND:
    case GPU_BUFFER_ERROR_INHERITED: return ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND;
    case GPU_BUFFER_ERROR_WOULD_DEADLOCK: return ROCPROFILER_STATUS_ERROR_BUFFER_BUSY;
    case GPU_BUFFER_ERROR_OUT_OF_RESOURCES: return ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES;
    default: return ROCPROFILER_STATUS_ERROR;
  }
}

static inline rocprofiler_status_t gpu_buffer_rocprofiler_create(
    rocprofiler_context_id_t context, size_t size, size_t watermark,
    rocprofiler_buffer_policy_t policy, rocprofiler_buffer_tracing_cb_t callback, void *data,
    rocprofiler_buffer_id_t *buffer) {
  if (!callback || !buffer) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
  gpu_buffer_rocprofiler_tool *tool = (gpu_buffer_rocprofiler_tool *)malloc(sizeof *tool);
  if (!tool) return ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES;
  tool->callback = callback;
  tool->data = data;

  gpu_buffer_options options = gpu_buffer_default_options(size);
  options.context_id = context.handle;
  options.watermark = watermark;
  options.policy = (uint32_t)policy;
  options.flags = GPU_BUFFER_WHOLE_BATCHES;
  options.release = free;
  int status = gpu_buffer_create_with(&options, gpu_buffer_rocprofiler_deliver, tool, &buffer->handle);
  if (status != GPU_BUFFER_SUCCESS) free(tool);
  return gpu_buffer_rocprofiler_status(status);
}

static inline rocprofiler_status_t gpu_buffer_rocprofiler_flush(rocprofiler_buffer_id_t buffer) {
  return gpu_buffer_rocprofiler_status(gpu_buffer_flush(buffer.handle, true));
}

static inline rocprofiler_status_t gpu_buffer_rocprofiler_destroy(rocprofiler_buffer_id_t buffer) {
  return gpu_buffer_rocprofiler_status(gpu_buffer_destroy(buffer.handle));
}

/* A buffer cannot change its thread, so these two leave all callbacks on the shared one. */
static inline rocprofiler_status_t gpu_buffer_rocprofiler_create_thread(
    rocprofiler_callback_thread_t *thread) {
  thread->handle = 0;
  return ROCPROFILER_STATUS_SUCCESS;
}

static inline rocprofiler_status_t gpu_buffer_rocprofiler_assign_thread(
    rocprofiler_buffer_id_t buffer, rocprofiler_callback_thread_t thread) {
  uint64_t drops = 0;
  (void)thread;
  return gpu_buffer_rocprofiler_status(gpu_buffer_drop_count(buffer.handle, &drops));
}

#define rocprofiler_create_buffer gpu_buffer_rocprofiler_create
#define rocprofiler_flush_buffer gpu_buffer_rocprofiler_flush
#define rocprofiler_destroy_buffer gpu_buffer_rocprofiler_destroy
#define rocprofiler_create_callback_thread gpu_buffer_rocprofiler_create_thread
#define rocprofiler_assign_callback_thread gpu_buffer_rocprofiler_assign_thread

#ifdef __cplusplus
/* In place of the `emplace` of rocprofiler's buffer, for whatever produces the records. */
template <typename Record>
rocprofiler_status_t gpu_buffer_rocprofiler_emplace(rocprofiler_buffer_id_t buffer, uint32_t category,
                                                    uint32_t kind, const Record &record) {
  return gpu_buffer_rocprofiler_status(
      gpu_buffer_emplace(buffer.handle, category, kind, &record, sizeof record, alignof(Record)));
}
#endif

#endif

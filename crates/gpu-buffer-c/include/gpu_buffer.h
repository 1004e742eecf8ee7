/* Carries a profiler's trace records to a callback, and never loses one quietly.
 *
 * Any thread may call any function at any time, but not from a signal handler.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef GPU_BUFFER_H
#define GPU_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the functions return. */
enum gpu_buffer_status {
  GPU_BUFFER_SUCCESS = 0,
  /* There was no room under the discard policy. The record is counted in the drop count. */
  GPU_BUFFER_DROPPED = 1,
  /* A null pointer, an unknown policy or flag, a size of 0 or over 1 GiB, or an alignment that is
   * no power of two. */
  GPU_BUFFER_ERROR_INVALID_ARGUMENT = 2,
  /* The buffer is destroyed, or never existed. */
  GPU_BUFFER_ERROR_NOT_FOUND = 3,
  /* The record would not fit in an empty half. */
  GPU_BUFFER_ERROR_TOO_LARGE = 4,
  /* A callback would have waited for its own thread. Nothing was done. */
  GPU_BUFFER_ERROR_WOULD_DEADLOCK = 5,
  /* The buffer was made before a fork, and this is the child. */
  GPU_BUFFER_ERROR_INHERITED = 6,
  /* The system has no memory or thread to give. */
  GPU_BUFFER_ERROR_OUT_OF_RESOURCES = 7,
  /* A fault in this library. */
  GPU_BUFFER_ERROR_INTERNAL = 8
};

/* What a write does when one half is full and the callback has not finished with the other. */
enum gpu_buffer_policy {
  GPU_BUFFER_POLICY_NONE = 0,    /* The same as discard. */
  GPU_BUFFER_POLICY_DISCARD = 1, /* It drops the new record, and counts that. */
  GPU_BUFFER_POLICY_LOSSLESS = 2 /* It sleeps until there is room. */
};

enum gpu_buffer_flags {
  /* A write that ended before another began is delivered first, whichever threads made them. */
  GPU_BUFFER_ORDERED = 0,
  /* Only each thread's own records keep their order. Writes are faster. */
  GPU_BUFFER_PER_THREAD = 1,
  /* Add this to either, to run the callback on a thread that no other buffer shares. */
  GPU_BUFFER_OWN_THREAD = 1 << 16
};

#if defined(__GNUC__)
#define GPU_BUFFER_EXTENSION __extension__ /* C++ and C99 have no nameless structs. */
#else
#define GPU_BUFFER_EXTENSION
#endif

/* It has the layout of rocprofiler_record_header_t. */
typedef struct {
  GPU_BUFFER_EXTENSION union {
    GPU_BUFFER_EXTENSION struct {
      uint32_t category;
      uint32_t kind;
    };
    uint64_t hash;
  };
  void *payload;
} gpu_buffer_record_header;

/* It runs on a background thread, for one batch at a time. The headers and payloads are valid until
 * it returns, and it must return: no exception or longjmp may leave it. One flush may call it several
 * times. `count` is 0 if it comes only to tell of new drops. `drop_count` is since creation. */
typedef void (*gpu_buffer_callback)(uint64_t context_id, uint64_t buffer_id,
                                    gpu_buffer_record_header **headers, size_t count,
                                    void *user_data, uint64_t drop_count);

/* Makes a buffer with two halves of `size` bytes, rounded up to a page. A flush starts when a half is
 * full, or holds `watermark` bytes of payload. The id is never 0, and never used again. */
int gpu_buffer_create(uint64_t context_id, size_t size, size_t watermark, uint32_t policy,
                      uint32_t flags, gpu_buffer_callback callback, void *user_data,
                      uint64_t *buffer_id);

/* Copies a record in. Its payload will lie at a multiple of `align`, and of 8. `payload` may be null
 * if `size` is 0. */
int gpu_buffer_emplace(uint64_t buffer_id, uint32_t category, uint32_t kind, const void *payload,
                       size_t size, size_t align);

/* Starts a flush. With `wait`, it returns once the callback has had every earlier record of every
 * thread, and the count of every earlier drop. */
int gpu_buffer_flush(uint64_t buffer_id, bool wait);

/* Delivers what is left and frees the buffer. No callback runs after it returns. */
int gpu_buffer_destroy(uint64_t buffer_id);

/* Stores how many records the buffer has dropped since it was made. */
int gpu_buffer_drop_count(uint64_t buffer_id, uint64_t *drop_count);

/* The bytes in a record's payload. `header` is one that the callback was given, and not a copy. */
size_t gpu_buffer_record_size(const gpu_buffer_record_header *header);

/* A status in words. The text is never null, and is not to be freed. */
const char *gpu_buffer_status_string(int status);

#ifdef __cplusplus
}
#endif

#endif

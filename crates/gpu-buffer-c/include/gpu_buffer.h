/* Carries a profiler's trace records to a callback, and never loses one quietly.
 *
 * Any thread may call any function at any time. A signal handler or an allocator hook may call those
 * that emplace, gpu_buffer_drop_count, and gpu_buffer_flush without `wait`. Those keep errno.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef GPU_BUFFER_H
#define GPU_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GPU_BUFFER_VERSION_MAJOR 0
#define GPU_BUFFER_VERSION_MINOR 1
#define GPU_BUFFER_VERSION_PATCH 0
#define GPU_BUFFER_VERSION \
  (GPU_BUFFER_VERSION_MAJOR * 10000 + GPU_BUFFER_VERSION_MINOR * 100 + GPU_BUFFER_VERSION_PATCH)

#ifdef __cplusplus
extern "C" {
#endif

/* The GPU_BUFFER_VERSION of the library that is loaded. */
uint32_t gpu_buffer_version(void);

/* What the functions return. */
enum gpu_buffer_status {
  GPU_BUFFER_SUCCESS = 0,
  /* There was no room, and the write could not wait. The record is counted in the drop count. */
  GPU_BUFFER_DROPPED = 1,
  /* A null pointer, an unknown policy or flag, a size of 0 or over 1 GiB, an alignment that is no
   * power of two, or a snapshot of a buffer that does not keep the newest records. */
  GPU_BUFFER_ERROR_INVALID_ARGUMENT = 2,
  /* The buffer is destroyed, or never existed. */
  GPU_BUFFER_ERROR_NOT_FOUND = 3,
  /* The record would not fit in an empty half. */
  GPU_BUFFER_ERROR_TOO_LARGE = 4,
  /* A callback would have waited for its own thread, or a flush for a write that it interrupted.
   * Nothing was done. */
  GPU_BUFFER_ERROR_WOULD_DEADLOCK = 5,
  /* The buffer was made before a fork, and this is the child. */
  GPU_BUFFER_ERROR_INHERITED = 6,
  /* The system has no memory or thread to give. */
  GPU_BUFFER_ERROR_OUT_OF_RESOURCES = 7,
  /* A fault in this library. */
  GPU_BUFFER_ERROR_INTERNAL = 8,
  /* The system would not read or write a file. errno says why. */
  GPU_BUFFER_ERROR_FILE = 9,
  /* The file is not a buffer's, or is cut short, or has a damaged header or a later version. */
  GPU_BUFFER_ERROR_BAD_FILE = 10,
  /* A running buffer or trace is using the file. */
  GPU_BUFFER_ERROR_FILE_IN_USE = 11,
  /* The file has a dead process's records. Recover them, and remove it. */
  GPU_BUFFER_ERROR_FILE_HAS_RECORDS = 12,
  /* The callback got all that could be recovered, but the file is damaged or still in use. */
  GPU_BUFFER_ERROR_INCOMPLETE = 13
};

/* What a write does when one half is full and the callback has not finished with the other. */
enum gpu_buffer_policy {
  GPU_BUFFER_POLICY_NONE = 0,     /* The same as discard. */
  GPU_BUFFER_POLICY_DISCARD = 1,  /* It drops the new record, and counts that. */
  GPU_BUFFER_POLICY_LOSSLESS = 2, /* It sleeps until there is room. */
  /* It drops the older half's records, and counts them. The callback runs only for a flush, a
   * destroy or the program's exit. */
  GPU_BUFFER_POLICY_KEEP_NEWEST = 16
};

enum gpu_buffer_flags {
  /* A write that ended before another began is delivered first, whichever threads made them. */
  GPU_BUFFER_ORDERED = 0,
  /* Only each thread's own records keep their order. Writes are faster. */
  GPU_BUFFER_PER_THREAD = 1,
  /* Add this to either, to run the callback on a thread that no other buffer shares. */
  GPU_BUFFER_OWN_THREAD = 1 << 16,
  /* Or this, to start no thread. The callback then runs inside gpu_buffer_poll, a waiting flush, a
   * destroy, the program's exit, and a lossless write that finds no room. */
  GPU_BUFFER_NO_THREAD = 1 << 17,
  /* Add this to get each half in one call, and not in parts of 128 records, which are faster. */
  GPU_BUFFER_WHOLE_BATCHES = 1 << 18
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
 * full, or holds `watermark` bytes of payload, or a record has waited for a second, or the program
 * exits. The id is never 0, and never used again. */
int gpu_buffer_create(uint64_t context_id, size_t size, size_t watermark, uint32_t policy,
                      uint32_t flags, gpu_buffer_callback callback, void *user_data,
                      uint64_t *buffer_id);

#define GPU_BUFFER_NO_LIMIT UINT64_MAX

/* Start from gpu_buffer_default_options, and change what you need. */
typedef struct {
  size_t struct_size;
  /* These five are as for gpu_buffer_create. */
  uint64_t context_id;
  size_t size;
  size_t watermark;
  uint32_t policy;
  uint32_t flags;
  /* The longest that a record waits for a flush to start. */
  uint64_t max_delay_ns;
  /* The longest that a lossless write waits for room. It then drops its record, and counts that. */
  uint64_t write_timeout_ns;
  /* The longest that the program's exit waits for the callback. At 0, an exit delivers nothing. */
  uint64_t exit_timeout_ns;
  /* If not null, the halves live in this file, for gpu_buffer_recover. A file that is there is
   * replaced only if it is a buffer's, and has no records. */
  const char *file;
  /* If not null, it is called with the user's data after the last callback of a destroy. */
  void (*release)(void *user_data);
  /* If not null, the buffer is destroyed when the shared library with this handle is unloaded. */
  void *library;
} gpu_buffer_options;

#if defined(__linux__) && defined(__PIC__) && !defined(__PIE__)
/* NOLINTNEXTLINE(bugprone-reserved-identifier): the compiler gives each library one. */
extern __attribute__((visibility("hidden"))) void *__dso_handle;
#define GPU_BUFFER_THIS_LIBRARY (&__dso_handle)
#else
#define GPU_BUFFER_THIS_LIBRARY NULL
#endif

static inline gpu_buffer_options gpu_buffer_default_options(size_t size) {
  const uint64_t second = 1000000000;
  gpu_buffer_options options = {sizeof options, 0, size, SIZE_MAX, GPU_BUFFER_POLICY_LOSSLESS,
                                GPU_BUFFER_ORDERED, second, GPU_BUFFER_NO_LIMIT, 5 * second,
                                NULL, NULL, GPU_BUFFER_THIS_LIBRARY};
  return options;
}

int gpu_buffer_create_with(const gpu_buffer_options *options, gpu_buffer_callback callback,
                           void *user_data, uint64_t *buffer_id);

/* A call of gpu_buffer_create comes here, so that the buffer knows its caller's library. */
static inline int gpu_buffer_create_here(uint64_t context_id, size_t size, size_t watermark,
                                         uint32_t policy, uint32_t flags, gpu_buffer_callback callback,
                                         void *user_data, uint64_t *buffer_id) {
  gpu_buffer_options options = gpu_buffer_default_options(size);
  options.context_id = context_id;
  options.watermark = watermark;
  options.policy = policy;
  options.flags = flags;
  return gpu_buffer_create_with(&options, callback, user_data, buffer_id);
}
#define gpu_buffer_create(...) gpu_buffer_create_here(__VA_ARGS__)

/* Copies a record in. Its payload will lie at a multiple of `align`, and of 8. `payload` may be null
 * if `size` is 0. */
int gpu_buffer_emplace(uint64_t buffer_id, uint32_t category, uint32_t kind, const void *payload,
                       size_t size, size_t align);

/* The same, for a payload that is a head and then a tail, such as a struct and a name. */
int gpu_buffer_emplace_parts(uint64_t buffer_id, uint32_t category, uint32_t kind, const void *head,
                             size_t head_size, const void *tail, size_t tail_size, size_t align);

/* Lets `fill` write the payload where it will lie. Its bytes start as zeros. `fill` is called only if
 * the record is stored. Delivery waits for it, so it should be brief and take no lock, and it must
 * return. */
int gpu_buffer_emplace_with(uint64_t buffer_id, uint32_t category, uint32_t kind, size_t size,
                            size_t align, void (*fill)(void *payload, size_t size, void *data),
                            void *data);

/* Starts a flush. With `wait`, it returns once the callback has had every earlier record of every
 * thread, and the count of every earlier drop. */
int gpu_buffer_flush(uint64_t buffer_id, bool wait);

/* For a buffer with no thread: delivers a full half, a flush that was started, or records that have
 * waited since an earlier call. */
int gpu_buffer_poll(uint64_t buffer_id);

/* For a buffer that keeps the newest records: calls `callback` on this thread, at least once, with a
 * copy of them, oldest first. They stay in the buffer. */
int gpu_buffer_snapshot(uint64_t buffer_id, gpu_buffer_callback callback, void *user_data);

/* The same for a dead process's file, which is not changed. The callback's `buffer_id` is 0. It gets
 * every record whose write had returned, and that was neither delivered nor overwritten. */
int gpu_buffer_recover(const char *file, gpu_buffer_callback callback, void *user_data);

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

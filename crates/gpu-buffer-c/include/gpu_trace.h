/* Slices, instants, counters, flows and GPU tracks, from a running program to a Perfetto trace.
 *
 * The functions that record an event return no status. One that cannot be stored is counted, and the
 * trace has the count. They keep errno, may be called from a signal handler or an allocator hook, and
 * do nothing if the trace is null or closed.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef GPU_TRACE_H
#define GPU_TRACE_H

#include "gpu_buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpu_trace gpu_trace;

/* The name of an event, a track or a counter, in one trace. */
typedef uint32_t gpu_trace_name;

/* A slice that has begun. Its fields are the library's. */
typedef struct {
  uint64_t start;
  gpu_trace_name name;
  uint32_t is_stored;
} gpu_trace_slice;

enum gpu_trace_type { GPU_TRACE_INT, GPU_TRACE_UINT, GPU_TRACE_DOUBLE, GPU_TRACE_TEXT };

/* A named value, which Perfetto shows when its event is selected. The functions below make them. */
typedef struct {
  const char *key;
  uint32_t type;
  union {
    int64_t as_int;
    uint64_t as_uint;
    double as_double;
    const char *as_text;
  } value;
} gpu_trace_arg;

#define GPU_TRACE_DEFINE_ARG(kind, c_type, trace_type)                          \
  static inline gpu_trace_arg gpu_trace_##kind(const char *key, c_type value) { \
    gpu_trace_arg arg = {key, trace_type, {0}};                                 \
    arg.value.as_##kind = value;                                                \
    return arg;                                                                 \
  }
GPU_TRACE_DEFINE_ARG(int, int64_t, GPU_TRACE_INT)          /* gpu_trace_int(key, value) */
GPU_TRACE_DEFINE_ARG(uint, uint64_t, GPU_TRACE_UINT)       /* gpu_trace_uint(key, value) */
GPU_TRACE_DEFINE_ARG(double, double, GPU_TRACE_DOUBLE)     /* gpu_trace_double(key, value) */
GPU_TRACE_DEFINE_ARG(text, const char *, GPU_TRACE_TEXT)   /* gpu_trace_text(key, value) */
#undef GPU_TRACE_DEFINE_ARG

/* An event with more than a name. Leave what you do not need as zeros. All of it is copied. */
typedef struct {
  gpu_trace_name name;
  /* Its name, if `name` is 0. */
  const char *text;
  /* The id of a flow that it is a step of. Perfetto draws an arrow from each step to the next. */
  uint64_t flow;
  /* The id of a flow that it is the last step of. */
  uint64_t ending_flow;
  /* Of more than 32, the rest are only counted. */
  const gpu_trace_arg *args;
  size_t arg_count;
} gpu_trace_event;

/* Two lossless halves of 4 MiB, in per-thread order. */
static inline gpu_buffer_options gpu_trace_default_options(void) {
  gpu_buffer_options options = gpu_buffer_default_options(4 << 20);
  options.flags = GPU_BUFFER_PER_THREAD;
  return options;
}

/* Starts a trace in the file at `path`, and returns a gpu_buffer_status. `options` may be null, and
 * their `context_id` and `release` are not used. The program's exit writes what is left. */
int gpu_trace_create(const char *path, const gpu_buffer_options *options, gpu_trace **trace);

/* The name with this text. It takes a lock and may allocate, so no signal handler or allocator hook
 * may call it. Those can give an event `text`. */
gpu_trace_name gpu_trace_intern(gpu_trace *trace, const char *text);

/* The time in nanoseconds. On Linux it is CLOCK_BOOTTIME. */
uint64_t gpu_trace_now(void);

/* A slice on this thread, which must also end it. A slice inside it that is still open then is cut
 * in two. */
gpu_trace_slice gpu_trace_begin(gpu_trace *trace, gpu_trace_name name);
gpu_trace_slice gpu_trace_begin_with(gpu_trace *trace, const gpu_trace_event *event);
void gpu_trace_end(gpu_trace *trace, gpu_trace_slice slice);
void gpu_trace_end_with(gpu_trace *trace, gpu_trace_slice slice, const gpu_trace_arg *args,
                        size_t arg_count);

/* This moment on this thread. */
void gpu_trace_instant(gpu_trace *trace, gpu_trace_name name);
void gpu_trace_instant_with(gpu_trace *trace, const gpu_trace_event *event);

/* A counter's value, from this moment on or from a given time. */
void gpu_trace_count(gpu_trace *trace, gpu_trace_name counter, double value);
void gpu_trace_count_at(gpu_trace *trace, gpu_trace_name counter, double value, uint64_t time);

/* A whole slice or an instant on a track, such as a GPU's queue. Times are on the clock of
 * gpu_trace_now. A track's slices may overlap, and may come late and from any thread. */
void gpu_trace_complete(gpu_trace *trace, const gpu_trace_event *event, gpu_trace_name track,
                        uint64_t start, uint64_t end);
void gpu_trace_instant_at(gpu_trace *trace, const gpu_trace_event *event, gpu_trace_name track,
                          uint64_t time);

/* Returns once every earlier event is in the file. */
int gpu_trace_flush(gpu_trace *trace);

/* For a trace with no thread, as gpu_buffer_poll. */
int gpu_trace_poll(gpu_trace *trace);

/* For a trace that keeps the newest events: writes them to `path` as a trace of their own. It
 * allocates, so a crash handler cannot use it. For crashes, give the buffer a file. */
int gpu_trace_snapshot(gpu_trace *trace, const char *path);

/* Writes what is left and closes the file. Other threads may go on using the trace, to no effect. */
int gpu_trace_close(gpu_trace *trace);

/* Closes it if need be, and frees it. No thread may use it again. */
void gpu_trace_free(gpu_trace *trace);

#ifdef __cplusplus
}

/* A slice that lasts as long as this object. */
class gpu_trace_scope {
 public:
  gpu_trace_scope(gpu_trace *trace, gpu_trace_name name)
      : trace_(trace), slice_(gpu_trace_begin(trace, name)) {}
  gpu_trace_scope(gpu_trace *trace, const gpu_trace_event &event)
      : trace_(trace), slice_(gpu_trace_begin_with(trace, &event)) {}
  gpu_trace_scope(const gpu_trace_scope &) = delete;
  gpu_trace_scope &operator=(const gpu_trace_scope &) = delete;
  ~gpu_trace_scope() { gpu_trace_end(trace_, slice_); }

 private:
  gpu_trace *trace_;
  gpu_trace_slice slice_;
};
#endif

#endif

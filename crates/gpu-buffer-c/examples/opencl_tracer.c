/* Records the kernels of any OpenCL program as a trace that Perfetto opens.
 *
 *   cc -shared -fPIC opencl_tracer.c $(pkg-config --cflags --libs gpu-buffer-static) -lOpenCL -o tracer.so
 *   OPENCL_TRACE=trace.pftrace LD_PRELOAD=./tracer.so PROGRAM
 *
 * Each launch is a slice on the thread that made it, with an arrow to its kernel on its queue's
 * track. The runtime tells of each finished kernel on one of its own threads. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <gpu_trace.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum { MOST_PROPERTIES = 64, EXIT_PATIENCE_MS = 5000 };

struct launch {
  gpu_trace_name kernel, queue;
  uint64_t flow, host_time;
};

static gpu_trace *trace;
static gpu_trace_name enqueue;
static pid_t owner;
static atomic_ulong launched, finished, recorded;

/* The library's own exit handler runs after this one, and writes what is left. */
static void await_kernels(void) {
  if (getpid() != owner) return;
  /* clFinish may return before the last event's callback has run. */
  for (int ms = 0; finished < launched && ms < EXIT_PATIENCE_MS; ms++) usleep(1000);
  if (recorded != launched) {
    fprintf(stderr, "opencl_tracer: the trace has %lu of %lu kernels\n", +recorded, +launched);
  }
}

static void start_trace(void) {
  const char *path = getenv("OPENCL_TRACE");
  path = path ? path : "opencl.pftrace";
  int status = gpu_trace_create(path, NULL, &trace);
  if (status != GPU_BUFFER_SUCCESS) {
    fprintf(stderr, "opencl_tracer: %s: %s\n", path, gpu_buffer_status_string(status));
    return;
  }
  enqueue = gpu_trace_intern(trace, "clEnqueueNDRangeKernel");
  owner = getpid();
  atexit(await_kernels);
}

static bool read_time(cl_event event, cl_profiling_info which, cl_ulong *ns) {
  return clGetEventProfilingInfo(event, which, sizeof *ns, ns, NULL) == CL_SUCCESS;
}

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *data) {
  struct launch *launch = data;
  cl_ulong queued, start, end;
  if (status == CL_COMPLETE && read_time(event, CL_PROFILING_COMMAND_QUEUED, &queued) &&
      read_time(event, CL_PROFILING_COMMAND_START, &start) &&
      read_time(event, CL_PROFILING_COMMAND_END, &end)) {
    /* The device has a clock of its own. Both clocks were read as the kernel was queued. */
    uint64_t offset = launch->host_time - queued;
    gpu_trace_event kernel = {.name = launch->kernel, .ending_flow = launch->flow};
    gpu_trace_complete(trace, &kernel, launch->queue, start + offset, end + offset);
    recorded++;
  }
  free(launch);
  finished++;
}

static void watch(cl_command_queue queue, cl_kernel kernel, cl_event event, struct launch known) {
  size_t size = 1;
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
  char *name = calloc(1, size), track[40];
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
  snprintf(track, sizeof track, "queue %p", (void *)queue);
  known.kernel = gpu_trace_intern(trace, name);
  known.queue = gpu_trace_intern(trace, track);
  free(name);

  launched++;
  struct launch *launch = malloc(sizeof *launch);
  if (launch) {
    *launch = known;
    if (clSetEventCallback(event, CL_COMPLETE, on_complete, launch) == CL_SUCCESS) return;
  }
  free(launch);
  finished++;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *waits, cl_event *callers_event) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static atomic_ulong flows;
  pthread_once(&once, start_trace);
  __typeof__(&clEnqueueNDRangeKernel) real = REAL(clEnqueueNDRangeKernel);

  gpu_trace_event call = {.name = enqueue, .flow = ++flows};
  gpu_trace_slice slice = gpu_trace_begin_with(trace, &call);
  struct launch launch = {.flow = call.flow, .host_time = gpu_trace_now()};
  cl_event event = NULL;
  cl_int status = real(queue, kernel, dimensions, offset, global, local, wait_count, waits, &event);
  gpu_trace_end(trace, slice);

  if (status != CL_SUCCESS) return status;
  if (trace) watch(queue, kernel, event, launch);
  if (callers_event) {
    *callers_event = event;
  } else {
    clReleaseEvent(event);
  }
  return CL_SUCCESS;
}

/* Only a queue that profiles gives times. */
cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties flags, cl_int *status) {
  return REAL(clCreateCommandQueue)(context, device, flags | CL_QUEUE_PROFILING_ENABLE, status);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *given,
                                                    cl_int *status) {
  cl_queue_properties ours[MOST_PROPERTIES + 1] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE};
  size_t count = 2;
  for (const cl_queue_properties *pair = given; pair && pair[0]; pair += 2) {
    if (pair[0] == CL_QUEUE_PROPERTIES) {
      ours[1] |= pair[1];
    } else if (count < MOST_PROPERTIES) {
      ours[count++] = pair[0];
      ours[count++] = pair[1];
    } else {
      return REAL(clCreateCommandQueueWithProperties)(context, device, given, status);
    }
  }
  return REAL(clCreateCommandQueueWithProperties)(context, device, ours, status);
}

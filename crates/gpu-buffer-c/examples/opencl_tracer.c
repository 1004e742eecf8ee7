/* Records the kernels of any OpenCL program as a trace that Perfetto opens.
 *
 *   cc -shared -fPIC -Iinclude examples/opencl_tracer.c libgpu_buffer_c.a -lOpenCL -o tracer.so
 *   OPENCL_TRACE=trace.json LD_PRELOAD=./tracer.so PROGRAM
 *
 * The runtime tells of each finished kernel on one of its own threads. That thread only copies a
 * record into the buffer, and the buffer's callback does the slow work of writing JSON. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <gpu_buffer.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum { TRACING = 1, KERNEL = 1, MOST_PROPERTIES = 64, EXIT_PATIENCE_MS = 5000 };

/* A record is as long as its name needs. */
struct kernel_record {
  uint64_t queue;
  cl_ulong start_ns;
  cl_ulong end_ns;
  char name[];
};

struct launch {
  size_t size;
  struct kernel_record *record;
};

static uint64_t buffer;
static FILE *trace;
static pid_t owner;
static atomic_ulong launched, finished;
static unsigned long written;

/* Kernels of one queue may overlap, which Perfetto allows only of asynchronous events. */
static void write_event(const struct kernel_record *kernel, char phase, cl_ulong ns) {
  fprintf(trace,
          ",\n{\"ph\":\"%c\",\"cat\":\"kernel\",\"name\":\"%s\",\"id\":%lu,\"pid\":%d,\"tid\":%d,"
          "\"ts\":%" PRIu64 ".%03" PRIu64 ",\"args\":{\"queue\":\"0x%" PRIx64 "\"}}",
          phase, kernel->name, written, owner, owner, (uint64_t)ns / 1000, (uint64_t)ns % 1000,
          kernel->queue);
}

static void write_batch(uint64_t context_id, uint64_t buffer_id, gpu_buffer_record_header **headers,
                        size_t count, void *user_data, uint64_t drop_count) {
  (void)context_id, (void)buffer_id, (void)user_data, (void)drop_count;
  for (size_t i = 0; i < count; i++) {
    const struct kernel_record *kernel = headers[i]->payload;
    written++;
    write_event(kernel, 'b', kernel->start_ns);
    write_event(kernel, 'e', kernel->end_ns);
  }
  /* A forked child would write again whatever stdio still held. */
  fflush(trace);
}

static void finish_trace(void) {
  if (getpid() != owner) return;
  /* clFinish may return before the last event's callback has run. */
  for (int ms = 0; finished < launched && ms < EXIT_PATIENCE_MS; ms++) usleep(1000);
  gpu_buffer_destroy(buffer);
  fputs("\n]}\n", trace);
  if (ferror(trace) | fclose(trace)) perror("opencl_tracer: cannot write the trace");
  if (written != launched) {
    fprintf(stderr, "opencl_tracer: the trace has %lu of %lu kernels\n", written, +launched);
  }
}

static void start_trace(void) {
  const char *path = getenv("OPENCL_TRACE");
  path = path ? path : "opencl-trace.json";
  if (!(trace = fopen(path, "we"))) {
    perror(path);
    return;
  }
  owner = getpid();
  fprintf(trace, "{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,"
                 "\"args\":{\"name\":\"OpenCL\"}}", owner);
  fflush(trace);
  int status = gpu_buffer_create(0, 1 << 20, 1 << 19, GPU_BUFFER_POLICY_LOSSLESS,
                                 GPU_BUFFER_PER_THREAD, write_batch, NULL, &buffer);
  if (status == GPU_BUFFER_SUCCESS) {
    atexit(finish_trace);
  } else {
    fprintf(stderr, "opencl_tracer: %s\n", gpu_buffer_status_string(status));
  }
}

static bool read_time(cl_event event, cl_profiling_info which, cl_ulong *ns) {
  return clGetEventProfilingInfo(event, which, sizeof *ns, ns, NULL) == CL_SUCCESS;
}

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *data) {
  struct launch *launch = data;
  struct kernel_record *record = launch->record;
  if (status == CL_COMPLETE && read_time(event, CL_PROFILING_COMMAND_START, &record->start_ns) &&
      read_time(event, CL_PROFILING_COMMAND_END, &record->end_ns)) {
    /* A refused record shows in the count at exit. */
    gpu_buffer_emplace(buffer, TRACING, KERNEL, record, launch->size, alignof(struct kernel_record));
  }
  free(record);
  free(launch);
  finished++;
}

static void watch(cl_command_queue queue, cl_kernel kernel, cl_event event) {
  launched++;
  size_t name_size = 1;
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &name_size);
  size_t size = sizeof(struct kernel_record) + name_size;
  struct launch *launch = malloc(sizeof *launch);
  struct kernel_record *record = calloc(1, size);
  if (launch && record) {
    *launch = (struct launch){size, record};
    record->queue = (uintptr_t)queue;
    /* It is an identifier, so JSON needs no escapes for it. */
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name_size, record->name, NULL);
    if (clSetEventCallback(event, CL_COMPLETE, on_complete, launch) == CL_SUCCESS) return;
  }
  free(record);
  free(launch);
  finished++;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *waits, cl_event *callers_event) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_trace);
  cl_event event = NULL;
  cl_int status = REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local,
                                               wait_count, waits, &event);
  if (status != CL_SUCCESS) return status;
  if (buffer) watch(queue, kernel, event);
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

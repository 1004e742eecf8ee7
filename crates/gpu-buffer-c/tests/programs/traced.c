/* traced CASE: writes t.pftrace, and never closes it. It compiles as C and as C++. */
#include <assert.h>
#include <gpu_trace.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static gpu_trace *trace;
static gpu_trace_name step, sample;
static volatile sig_atomic_t samples;

static gpu_trace_event named(const char *text) {
  gpu_trace_event event = {0, text, 0, 0, NULL, 0};
  return event;
}

static void each_kind_of_event(void) {
  gpu_trace_name queue = gpu_trace_intern(trace, "queue"), bytes = gpu_trace_intern(trace, "bytes");
  gpu_trace_event launch = named("launch"), kernel = named("kernel"), text = named("text");
  gpu_trace_event fence = named("fence");
  gpu_trace_arg args[] = {gpu_trace_int("a", -1), gpu_trace_uint("b", 2), gpu_trace_double("c", 0.5),
                          gpu_trace_text("d", "x")};
  launch.flow = kernel.ending_flow = 5;
  launch.args = args;
  launch.arg_count = 3;
#ifdef __cplusplus
  gpu_trace_scope scope(trace, step);
#else
  gpu_trace_slice slice = gpu_trace_begin(trace, step);
#endif
  gpu_trace_end_with(trace, gpu_trace_begin_with(trace, &launch), args + 3, 1);
  gpu_trace_instant(trace, gpu_trace_intern(trace, "mark"));
  gpu_trace_instant_with(trace, &text);
  gpu_trace_count(trace, bytes, 4);
  uint64_t now = gpu_trace_now();
  gpu_trace_count_at(trace, bytes, 5, now + 9000);
  gpu_trace_complete(trace, &kernel, queue, now + 1000, now + 2000);
  gpu_trace_instant_at(trace, &fence, queue, now + 3000);
  gpu_trace_end(NULL, gpu_trace_begin(NULL, step));
#ifndef __cplusplus
  gpu_trace_end(trace, slice);
#endif
}

static void take_sample(int signal) {
  (void)signal;
  gpu_trace_end(trace, gpu_trace_begin(trace, sample));
  samples = samples + 1;
}

static void be_sampled(void) {
  sample = gpu_trace_intern(trace, "sample");
  signal(SIGALRM, take_sample);
  raise(SIGALRM);
  ualarm(100, 100);
  for (int i = 0; i < 50000; i++) gpu_trace_end(trace, gpu_trace_begin(trace, step));
  ualarm(0, 0);
  printf("%d\n", samples);
}

static void crash(void) {
  prctl(PR_SET_NAME, "trainer");
  for (int i = 0; i < 100000; i++) {
    gpu_trace_arg number = gpu_trace_int("number", i);
    gpu_trace_end_with(trace, gpu_trace_begin(trace, step), &number, 1);
  }
  gpu_trace_begin(trace, gpu_trace_intern(trace, "last step"));
  gpu_trace_begin(trace, gpu_trace_intern(trace, "doomed"));
  raise(SIGKILL);
}

int main(int count, char **words) {
  assert(count == 2);
  gpu_buffer_options options = gpu_trace_default_options();
  if (strcmp(words[1], "crash") == 0) {
    options.size = 1 << 16;
    options.policy = GPU_BUFFER_POLICY_KEEP_NEWEST;
    options.file = "buffer";
  }
  int status = gpu_trace_create("t.pftrace", &options, &trace);
  if (status != GPU_BUFFER_SUCCESS) return fputs(gpu_buffer_status_string(status), stderr), 1;
  step = gpu_trace_intern(trace, "step");
  if (strcmp(words[1], "events") == 0) each_kind_of_event();
  if (strcmp(words[1], "sampled") == 0) be_sampled();
  if (strcmp(words[1], "crash") == 0) crash();
  return 0;
}

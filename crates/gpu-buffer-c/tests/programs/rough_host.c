/* Hosts that are rough with a tracer. Each leaves `t.pftrace` with 9 slices, or says what failed. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <gpu_trace.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static gpu_trace *trace;
static gpu_trace_name name;
static volatile bool hooks_malloc;

static void record(void) {
  gpu_trace_arg size = gpu_trace_uint("size", 1);
  gpu_trace_end_with(trace, gpu_trace_begin(trace, name), &size, 1);
}

void *__libc_malloc(size_t);
void *malloc(size_t size) {
  if (hooks_malloc && gettid() != getpid()) record();
  return __libc_malloc(size);
}

static void start(const char *path, uint32_t flags) {
  gpu_buffer_options options = gpu_trace_default_options();
  options.flags |= flags;
  options.size = 4096;
  assert(gpu_trace_create(path, &options, &trace) == 0);
  name = gpu_trace_intern(trace, "step");
}

static void record_and_flush(int count) {
  for (int i = 0; i < count; i++) {
    record();
    assert(gpu_trace_flush(trace) == 0);
  }
}

/* It closes every descriptor, and then has each number as its own file. */
static void be_a_daemon(void) {
  start("t.pftrace", 0);
  record_and_flush(4);
  assert(chdir("/") == 0);
  FILE *own = tmpfile();
  assert(own);
  for (int i = 3; i < 800; i++) dup2(fileno(own), i);
  record_and_flush(5);
  assert(gpu_trace_close(trace) == 0);
  struct stat status;
  for (int i = 3; i < 800; i++) assert(fstat(i, &status) == 0 && status.st_size == 0);
}

static void *work_while_cancelled(void *is_done) {
  pthread_cancel(pthread_self());
  start("t.pftrace", GPU_BUFFER_NO_THREAD);
  record_and_flush(9);
  assert(gpu_trace_close(trace) == 0);
  start("/dev/null", GPU_BUFFER_NO_THREAD);
  for (int i = 0; i < 1000; i++) record();
  start("/dev/null", GPU_BUFFER_OWN_THREAD);
  gpu_trace_free(trace);
  *(bool *)is_done = true;
  pthread_testcancel();
  return NULL;
}

static void cancel_a_thread(void) {
  pthread_t thread;
  void *result;
  bool is_done = false;
  pthread_create(&thread, NULL, work_while_cancelled, &is_done);
  pthread_join(thread, &result);
  assert(is_done && result == PTHREAD_CANCELED);
}

static void fail_to_write(void) {
  int ends[2];
  assert(pipe(ends) == 0 && dup2(ends[1], 9) == 9);
  start("/dev/fd/9", GPU_BUFFER_NO_THREAD);
  close(ends[0]);
  record();
  assert(gpu_trace_flush(trace) == GPU_BUFFER_ERROR_FILE && errno == EPIPE);

  assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096}) == 0);
  start("large.pftrace", GPU_BUFFER_NO_THREAD);
  for (int i = 0; i < 1000; i++) record();
  assert(gpu_trace_flush(trace) == GPU_BUFFER_ERROR_FILE && errno == EFBIG);
  gpu_buffer_options options = gpu_trace_default_options();
  options.file = "buffer";
  assert(gpu_trace_create("t.pftrace", &options, &trace) == GPU_BUFFER_ERROR_FILE && errno == EFBIG);
  start("t.pftrace", 0);
  record_and_flush(9);
}

/* The child outlives the first trace. */
static void leave_a_child(void) {
  int ends[2];
  assert(pipe(ends) == 0);
  start("t.pftrace", 0);
  if (fork() == 0) {
    close(ends[1]);
    _exit((int)read(ends[0], &ends, 1));
  }
  gpu_trace *other;
  assert(gpu_trace_create("t.pftrace", NULL, &other) == GPU_BUFFER_ERROR_FILE_IN_USE);
  assert(gpu_trace_close(trace) == 0);
  start("t.pftrace", 0);
  record_and_flush(9);
}

static void hook_malloc(void) {
  start("t.pftrace", 0);
  record_and_flush(1);
  hooks_malloc = true;
  record_and_flush(8);
  hooks_malloc = false;
}

int main(int count, char **words) {
  alarm(60);
  const char *what = words[count - 1];
  if (strcmp(what, "daemon") == 0) be_a_daemon();
  if (strcmp(what, "cancel") == 0) cancel_a_thread();
  if (strcmp(what, "failed_writes") == 0) fail_to_write();
  if (strcmp(what, "child") == 0) leave_a_child();
  if (strcmp(what, "malloc_hook") == 0) hook_malloc();
  return 0;
}

/* intruders CASE FLAGS: writes from places that a library must be ready for. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <gpu_buffer.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OWN, SAMPLED, HOOKED, WORDS = 6 };

static const char *name = "";
static uint64_t buffer;
static atomic_ulong stored, dropped, delivered, next_sample, last_sample;
static _Thread_local bool is_hooked;

static bool is(const char *other) { return strcmp(name, other) == 0; }

static void await_success(pid_t child) {
  int status = -1;
  assert(waitpid(child, &status, 0) == child && status == 0);
}

static void take(uint64_t context_id, uint64_t buffer_id, gpu_buffer_record_header **headers,
                 size_t count, void *user_data, uint64_t drop_count) {
  (void)context_id, (void)buffer_id, (void)user_data, (void)drop_count;
  pid_t child = is("fork_in_callback") ? fork() : -1;
  for (size_t i = 0; i < count; i++) {
    const uint64_t *words = headers[i]->payload;
    assert(words[0] == ~words[WORDS - 1]);
    if (headers[i]->kind == SAMPLED) assert(atomic_exchange(&last_sample, words[0]) < words[0]);
  }
  if (child == 0) _exit(0);
  if (child > 0) await_success(child);
  if (is("errno")) usleep(50);
  delivered += count;
}

static int put_one(uint32_t kind, uint64_t number) {
  const uint64_t words[WORDS] = {number, 0, 0, 0, 0, ~number};
  int before = errno;
  errno = EDOM;
  int status = gpu_buffer_emplace(buffer, 0, kind, words, sizeof words, 8);
  assert(errno == EDOM);
  errno = before;
  stored += status == GPU_BUFFER_SUCCESS;
  dropped += status == GPU_BUFFER_DROPPED;
  return status;
}

static void *put(void *count) {
  for (uintptr_t i = 0; i < (uintptr_t)count; i++) assert(put_one(OWN, i) == 0);
  return NULL;
}

static void in_threads(int count, void *(*work)(void *), uintptr_t argument) {
  pthread_t threads[16];
  for (int i = 0; i < count; i++) assert(pthread_create(&threads[i], NULL, work, (void *)argument) == 0);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

/* It has no guard against being entered again, and glibc calls `free` after a thread's destructors. */
void *__libc_malloc(size_t), __libc_free(void *);
void *malloc(size_t size) {
  if (is_hooked) put_one(HOOKED, size);
  return __libc_malloc(size);
}
void free(void *pointer) {
  if (is_hooked) put_one(HOOKED, 0);
  __libc_free(pointer);
}

static void *allocate(void *makes_buffer) {
  is_hooked = true;
  uint64_t other = 0;
  if (makes_buffer) {
    assert(gpu_buffer_create(0, 1, 1, 0, GPU_BUFFER_OWN_THREAD, take, NULL, &other) == 0);
    assert(gpu_buffer_destroy(other) == 0);
  }
  void *volatile block = malloc(1);
  free(block);
  return NULL;
}

static struct rusage usage(int who) {
  struct rusage result;
  getrusage(who, &result);
  return result;
}

static void sample(int signal) { (void)signal, put_one(SAMPLED, ++next_sample); }
static void quit(int signal) { (void)signal, exit(0); }
static void quit_thread(int signal) {
  /* Unwinding is not possible here, so it ends as if it were killed. */
  (void)signal, syscall(SYS_exit, 0);
}

static void soon(void (*handler)(int), useconds_t interval) {
  signal(SIGALRM, handler);
  ualarm(2000 + (useconds_t)getpid() % 2000, interval);
}

static void finish(void) {
  uint64_t drops = 0;
  assert(put_one(OWN, 0) == 0 && gpu_buffer_drop_count(buffer, &drops) == 0 && drops == dropped);
  assert(gpu_buffer_destroy(buffer) == 0);
  /* A write that was cut off may have ended without being noted. */
  bool was_cut_off = strstr(name, "in_handler");
  assert(delivered == stored || (was_cut_off && delivered == stored + 1));
  puts("holds");
}

static void destroy(void) {
  assert(gpu_buffer_destroy(buffer) == 0 && delivered - stored <= 1);
  puts("holds");
}

static void *put_until_signalled(void *unused) {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, NULL);
  soon(quit_thread, 0);
  return put((void *)UINTPTR_MAX), unused;
}

int main(int count, char **words) {
  assert(count == 3);
  name = words[1];
  /* This one runs after the library's handler, and `destroy` before it. */
  if (is("exit_in_handler")) atexit(finish);
  size_t size = is("fork_faults") ? 16 << 20 : is("errno") || is("malloc_hook") ? 4096 : 1 << 16;
  assert(gpu_buffer_create(0, size, size, 2, (uint32_t)atoi(words[2]), take, NULL, &buffer) == 0);

  if (is("errno")) in_threads(16, put, 3000);
  if (is("sampler")) {
    soon(sample, 100);
    put((void *)500000);
    ualarm(0, 0);
    assert(next_sample > 0);
  }
  if (is("exit_in_handler") || is("destroy_in_handler")) {
    if (is("destroy_in_handler")) atexit(destroy);
    soon(quit, 0);
    put((void *)UINTPTR_MAX);
  }
  if (is("thread_exit_in_handler")) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    in_threads(1, put_until_signalled, 0);
    put((void *)5000);
  }
  if (is("malloc_hook")) {
    for (int i = 0; i < 50; i++) in_threads(4, allocate, true);
    long before = usage(RUSAGE_SELF).ru_maxrss;
    for (int i = 0; i < 10000; i++) in_threads(1, allocate, false);
    assert(usage(RUSAGE_SELF).ru_maxrss - before < 2000 && stored > 20000);
  }
  if (is("fork_faults")) {
    int ends[2];
    assert(put((void *)1000) == NULL && pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) _exit(close(ends[1]) || read(ends[0], ends, 1));
    long before = usage(RUSAGE_THREAD).ru_minflt;
    put((void *)200000);
    assert(usage(RUSAGE_THREAD).ru_minflt - before < 20 && close(ends[1]) == 0);
    await_success(child);
  }
  if (is("bare_fork")) {
    put((void *)100);
    pid_t child = _Fork();
    if (child == 0) {
      assert(put_one(OWN, 0) == GPU_BUFFER_ERROR_INHERITED);
      assert(gpu_buffer_flush(buffer, true) == GPU_BUFFER_ERROR_INHERITED);
      exit(0);
    }
    await_success(child);
  }
  if (is("fork_in_callback")) put((void *)500);
  finish();
  return 0;
}

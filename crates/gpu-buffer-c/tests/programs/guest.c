/* A tool that calls the library from the awkward places where profilers do. */
#include <assert.h>
#include <gpu_buffer.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static uint64_t buffer, childs_buffer, offered, delivered;
static bool forks_in_callback, is_callbacks_child, is_handling_forks;
static pthread_key_t key;

static void await_success(pid_t child) {
  int status = -1;
  assert(waitpid(child, &status, 0) == child && status == 0);
}

static void count(uint64_t context_id, uint64_t buffer_id, gpu_buffer_record_header **headers,
                  size_t records, void *user_data, uint64_t drop_count) {
  (void)context_id, (void)buffer_id, (void)headers, (void)user_data, (void)drop_count;
  assert(!is_callbacks_child);
  delivered += records;
  if (forks_in_callback) {
    forks_in_callback = false;
    pid_t child = fork();
    is_callbacks_child = child == 0;
    if (child) await_success(child);
  }
}

static int create(size_t size, uint64_t *id) {
  return gpu_buffer_create(0, size, size, GPU_BUFFER_POLICY_LOSSLESS, GPU_BUFFER_PER_THREAD, count,
                           NULL, id);
}

void write_one(void) {
  assert(gpu_buffer_emplace(buffer, 0, 0, NULL, 0, 1) == 0);
  offered++;
}

static void *write_many(void *unused) {
  for (int i = 0; i < 500; i++) write_one();
  return unused;
}

static void flush(void) { assert(gpu_buffer_flush(buffer, true) == 0 && delivered == offered); }

static void in_thread(void *(*work)(void *)) {
  pthread_t thread;
  assert(pthread_create(&thread, NULL, work, &key) == 0 && pthread_join(thread, NULL) == 0);
}

static void before_fork(void) {
  if (is_handling_forks) write_many(NULL);
}

static void in_child(void) {
  if (!is_handling_forks) return;
  alarm(60);
  assert(gpu_buffer_emplace(buffer, 0, 0, NULL, 0, 1) == GPU_BUFFER_ERROR_INHERITED);
  assert(gpu_buffer_destroy(buffer) == GPU_BUFFER_ERROR_INHERITED && create(1, &childs_buffer) == 0);
}

/* The loader's lock is held here. The handlers come before the library's own. */
__attribute__((constructor)) static void load(void) {
  pthread_atfork(before_fork, NULL, in_child);
  assert(create(1 << 16, &buffer) == 0);
  in_thread(write_many);
  flush();
}

static void at_thread_exit(void *unused) { (void)unused, write_one(); }

static void *write_only_at_exit(void *value) {
  pthread_setspecific(key, value);
  return NULL;
}

void check(void) {
  is_handling_forks = true;
  write_many(NULL);
  pid_t child = fork();
  if (child == 0) _exit(gpu_buffer_destroy(childs_buffer));
  await_success(child);
  is_handling_forks = false;
  flush();

  forks_in_callback = true;
  write_many(NULL);
  flush();

  pthread_key_create(&key, at_thread_exit);
  size_t before = mallinfo2().uordblks;
  for (int i = 0; i < 1000; i++) in_thread(write_only_at_exit);
  assert(mallinfo2().uordblks < before + 100000);
  pthread_key_delete(key);
  flush();
}

__attribute__((destructor)) static void unload(void) {
  assert(is_callbacks_child || (gpu_buffer_destroy(buffer) == 0 && delivered == offered));
}

/* Each of gpu_buffer_options, and each way to write. It prints the header's version. */
#include <assert.h>
#include <errno.h>
#include <gpu_buffer.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct seen {
  uint64_t calls, records, drops, context;
  char last[200];
  size_t last_size;
  bool is_released;
};

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

static void take(uint64_t context_id, uint64_t buffer_id, gpu_buffer_record_header **headers,
                 size_t count, void *user_data, uint64_t drop_count) {
  struct seen *seen = user_data;
  (void)buffer_id;
  pthread_mutex_lock(&gate);
  seen->calls++;
  seen->records += count;
  seen->drops = drop_count;
  seen->context = context_id;
  if (count) {
    seen->last_size = gpu_buffer_record_size(headers[count - 1]);
    memcpy(seen->last, headers[count - 1]->payload, seen->last_size);
  }
  pthread_mutex_unlock(&gate);
}

static void release(void *user_data) { ((struct seen *)user_data)->is_released = true; }
static void fill(void *payload, size_t size, void *data) { memcpy(payload, data, size / 2); }

static uint64_t create(gpu_buffer_options options, struct seen *seen) {
  uint64_t id = 0;
  memset(seen, 0, sizeof *seen);
  assert(gpu_buffer_create_with(&options, take, seen, &id) == 0);
  return id;
}

static void put(uint64_t id, int count) {
  for (int i = 0; i < count; i++) assert(gpu_buffer_emplace(id, 0, 0, &i, sizeof i, 4) == 0);
}

static void each_way_to_write(void) {
  struct seen seen;
  gpu_buffer_options options = gpu_buffer_default_options(1 << 20);
  options.flags = GPU_BUFFER_NO_THREAD | GPU_BUFFER_WHOLE_BATCHES;
  options.release = release;
  uint64_t id = create(options, &seen);
  assert(gpu_buffer_emplace_parts(id, 0, 0, "abc", 3, "de", 3, 1) == 0 && gpu_buffer_flush(id, true) == 0);
  assert(seen.last_size == 6 && strcmp(seen.last, "abcde") == 0);
  assert(gpu_buffer_emplace_with(id, 0, 0, 4, 1, fill, "xy") == 0 && gpu_buffer_flush(id, true) == 0);
  assert(seen.last_size == 4 && memcmp(seen.last, "xy\0\0", 4) == 0);

  char bytes[160];
  for (size_t size = 0; size <= sizeof bytes; size++) {
    for (size_t i = 0; i < size; i++) bytes[i] = (char)(size + i);
    put(id, 1);
    assert(gpu_buffer_emplace(id, 0, 0, bytes, size, 8) == 0 && gpu_buffer_flush(id, true) == 0);
    assert(seen.last_size == size && memcmp(seen.last, bytes, size) == 0);
  }

  seen.calls = 0;
  put(id, 1000);
  assert(gpu_buffer_flush(id, false) == 0 && seen.calls == 0);
  assert(gpu_buffer_poll(id) == 0 && seen.calls == 1 && !seen.is_released);
  assert(gpu_buffer_snapshot(id, take, &seen) == GPU_BUFFER_ERROR_INVALID_ARGUMENT);
  assert(gpu_buffer_destroy(id) == 0 && seen.is_released);
}

static void a_write_gives_up(void) {
  struct seen seen;
  gpu_buffer_options options = gpu_buffer_default_options(4096);
  options.write_timeout_ns = 1000000;
  uint64_t id = create(options, &seen), stored = 0;
  pthread_mutex_lock(&gate);
  while (gpu_buffer_emplace(id, 0, 0, NULL, 0, 1) == 0) stored++;
  pthread_mutex_unlock(&gate);
  assert(gpu_buffer_destroy(id) == 0 && seen.records == stored && seen.drops == 1);
}

static void a_flight_recorder_outlives_its_process(void) {
  struct seen seen, copy = {0};
  gpu_buffer_options options = gpu_buffer_default_options(4096);
  options.policy = GPU_BUFFER_POLICY_KEEP_NEWEST;
  options.context_id = 5;
  options.file = "buffer";
  if (fork() == 0) {
    uint64_t id = create(options, &seen);
    put(id, 1000);
    assert(gpu_buffer_snapshot(id, take, &copy) == 0 && copy.records + copy.drops == 1000);
    assert(gpu_buffer_recover("buffer", take, &copy) == GPU_BUFFER_ERROR_INCOMPLETE);
    assert(gpu_buffer_create_with(&options, take, &seen, &id) == GPU_BUFFER_ERROR_FILE_IN_USE);
    _exit(0);
  }
  int status = -1, last = 999;
  assert(wait(&status) > 0 && status == 0 && gpu_buffer_recover("buffer", take, &copy) == 0);
  assert(copy.records + copy.drops == 1000 && copy.context == 5 && !memcmp(copy.last, &last, 4));

  uint64_t id = 0;
  options.release = release;
  assert(gpu_buffer_create_with(&options, take, &copy, &id) == GPU_BUFFER_ERROR_FILE_HAS_RECORDS);
  assert(!copy.is_released && gpu_buffer_recover(".", take, &copy) == GPU_BUFFER_ERROR_BAD_FILE);
  assert(gpu_buffer_recover("none", take, &copy) == GPU_BUFFER_ERROR_FILE && errno == ENOENT);
  options.struct_size = 0;
  assert(gpu_buffer_create_with(&options, take, &copy, &id) == GPU_BUFFER_ERROR_INVALID_ARGUMENT);
}

int main(void) {
  alarm(60);
  each_way_to_write();
  a_write_gives_up();
  a_flight_recorder_outlives_its_process();
  assert(gpu_buffer_version() == GPU_BUFFER_VERSION);
  printf("%d.%d.%d\n", GPU_BUFFER_VERSION_MAJOR, GPU_BUFFER_VERSION_MINOR, GPU_BUFFER_VERSION_PATCH);
  return 0;
}

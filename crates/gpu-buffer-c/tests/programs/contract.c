/* Holds the library to its header, in both orderings. It compiles as C and as C++. */
#include <assert.h>
#include <gpu_buffer.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WRITERS = 20, RECORDS = 5000, CONTEXT = 42, LONGEST = 300, MOST_A_CALL = 128 };

static_assert(sizeof(gpu_buffer_record_header) == 16, "rocprofiler's size");
static_assert(offsetof(gpu_buffer_record_header, kind) == 4, "rocprofiler's layout");
static_assert(offsetof(gpu_buffer_record_header, payload) == 8, "rocprofiler's layout");

/* A record's category is its writer, and its kind counts that writer's stored records. */
struct tool {
  uint64_t id, delivered, drops;
  uint32_t next[WRITERS], writers;
  pthread_mutex_t gate;
  int from_callback[3];
};

static size_t size_of(uint32_t kind) { return (size_t)kind * 7 % LONGEST; }
static size_t align_of(uint32_t kind) { return (size_t)1 << kind % 9; }

static int emplace(struct tool *tool, uint32_t writer, uint32_t kind) {
  unsigned char bytes[LONGEST];
  for (size_t i = 0; i < size_of(kind); i++) bytes[i] = (unsigned char)(kind + i);
  const void *payload = size_of(kind) ? bytes : NULL;
  return gpu_buffer_emplace(tool->id, writer, kind, payload, size_of(kind), align_of(kind));
}

static void check(uint64_t context_id, uint64_t buffer_id, gpu_buffer_record_header **headers,
                  size_t count, void *user_data, uint64_t drop_count) {
  struct tool *tool = (struct tool *)user_data;
  pthread_mutex_lock(&tool->gate);
  assert(context_id == CONTEXT && buffer_id == tool->id && (count || drop_count > tool->drops));
  assert(count <= MOST_A_CALL);
  for (size_t i = 0; i < count; i++) {
    const gpu_buffer_record_header *header = headers[i];
    const unsigned char *payload = (const unsigned char *)header->payload;
    assert(header->kind == tool->next[header->category]++);
    assert(gpu_buffer_record_size(header) == size_of(header->kind));
    assert(payload && (uintptr_t)payload % align_of(header->kind) == 0);
    for (size_t at = 0; at < size_of(header->kind); at++) {
      assert(payload[at] == (unsigned char)(header->kind + at));
    }
  }
  tool->delivered += count;
  tool->drops = drop_count;
  tool->from_callback[0] = gpu_buffer_flush(buffer_id, true);
  tool->from_callback[1] = gpu_buffer_destroy(buffer_id);
  tool->from_callback[2] = gpu_buffer_flush(buffer_id, false);
  pthread_mutex_unlock(&tool->gate);
}

static void create(struct tool *tool, size_t size, uint32_t policy, uint32_t flags) {
  memset(tool, 0, sizeof *tool);
  pthread_mutex_init(&tool->gate, NULL);
  assert(gpu_buffer_create(CONTEXT, size, size, policy, flags, check, tool, &tool->id) == 0);
  assert(tool->id != 0);
}

static void *write_all(void *data) {
  struct tool *tool = (struct tool *)data;
  uint32_t writer = __atomic_fetch_add(&tool->writers, 1, __ATOMIC_RELAXED);
  for (uint32_t kind = 0; kind < RECORDS; kind++) assert(emplace(tool, writer, kind) == 0);
  return NULL;
}

static void lossless_delivers_all(uint32_t flags, size_t size) {
  struct tool tool;
  pthread_t threads[WRITERS];
  create(&tool, size, GPU_BUFFER_POLICY_LOSSLESS, flags);
  for (int i = 0; i < WRITERS; i++) pthread_create(&threads[i], NULL, write_all, &tool);
  for (int i = 0; i < WRITERS; i++) pthread_join(threads[i], NULL);
  assert(gpu_buffer_flush(tool.id, true) == 0 && tool.delivered == WRITERS * RECORDS);
  assert(tool.from_callback[0] == GPU_BUFFER_ERROR_WOULD_DEADLOCK);
  assert(tool.from_callback[1] == GPU_BUFFER_ERROR_WOULD_DEADLOCK && tool.from_callback[2] == 0);
  assert(emplace(&tool, 0, RECORDS) == 0 && gpu_buffer_destroy(tool.id) == 0);
  assert(tool.delivered == WRITERS * RECORDS + 1 && tool.drops == 0);
  assert(emplace(&tool, 0, 0) == GPU_BUFFER_ERROR_NOT_FOUND);
  assert(gpu_buffer_flush(tool.id, false) == GPU_BUFFER_ERROR_NOT_FOUND);
  assert(gpu_buffer_destroy(tool.id) == GPU_BUFFER_ERROR_NOT_FOUND);
}

static void discard_counts(uint32_t flags, uint32_t policy) {
  struct tool tool, other;
  uint64_t drops = 0;
  uint32_t stored = 0;
  create(&tool, 4096, policy, flags | GPU_BUFFER_OWN_THREAD);
  create(&other, 4096, policy, flags);
  pthread_mutex_lock(&tool.gate);
  for (int i = 0; i < RECORDS; i++) {
    int status = emplace(&tool, 0, stored);
    assert(status == 0 || status == GPU_BUFFER_DROPPED);
    stored += status == 0;
  }
  assert(emplace(&other, 0, 0) == 0 && gpu_buffer_destroy(other.id) == 0 && other.delivered == 1);
  pthread_mutex_unlock(&tool.gate);
  assert(gpu_buffer_flush(tool.id, true) == 0 && gpu_buffer_drop_count(tool.id, &drops) == 0);
  assert(tool.delivered == stored && drops == RECORDS - stored && tool.drops == drops && drops);
  assert(gpu_buffer_destroy(tool.id) == 0);
}

static void bad_arguments_are_refused(uint32_t flags) {
  const int invalid = GPU_BUFFER_ERROR_INVALID_ARGUMENT;
  struct tool tool;
  uint64_t id = 0;
  assert(gpu_buffer_create(0, 0, 0, 2, flags, check, NULL, &id) == invalid);
  assert(gpu_buffer_create(0, SIZE_MAX, 0, 2, flags, check, NULL, &id) == invalid);
  assert(gpu_buffer_create(0, 1, 0, 3, flags, check, NULL, &id) == invalid);
  assert(gpu_buffer_create(0, 1, 0, 2, 2, check, NULL, &id) == invalid);
  assert(gpu_buffer_create(0, 1, 0, 2, flags, NULL, NULL, &id) == invalid);
  assert(gpu_buffer_create(0, 1, 0, 2, flags, check, NULL, NULL) == invalid && id == 0);
  create(&tool, 1, GPU_BUFFER_POLICY_LOSSLESS, flags);
  assert(gpu_buffer_emplace(tool.id, 0, 0, NULL, 1, 1) == invalid);
  assert(gpu_buffer_emplace(tool.id, 0, 0, &id, 8, 0) == invalid);
  assert(gpu_buffer_emplace(tool.id, 0, 0, &id, 8, 12) == invalid);
  assert(gpu_buffer_emplace(tool.id, 0, 0, &id, SIZE_MAX, 8) == GPU_BUFFER_ERROR_TOO_LARGE);
  assert(gpu_buffer_emplace(tool.id, 0, 0, &id, 8, 1 << 20) == GPU_BUFFER_ERROR_TOO_LARGE);
  assert(gpu_buffer_drop_count(tool.id, NULL) == invalid);
  const uint64_t strangers[] = {0, tool.id + 16, tool.id | (uint64_t)1 << 63, UINT64_MAX};
  for (size_t i = 0; i < 4; i++) {
    assert(gpu_buffer_emplace(strangers[i], 0, 0, &id, 8, 8) == GPU_BUFFER_ERROR_NOT_FOUND);
  }
  assert(gpu_buffer_destroy(tool.id) == 0 && tool.delivered == 0);
}

static void a_child_starts_afresh(uint32_t flags) {
  struct tool tool;
  create(&tool, 1 << 20, GPU_BUFFER_POLICY_LOSSLESS, flags);
  write_all(&tool);
  pid_t child = fork();
  if (child == 0) {
    assert(emplace(&tool, 0, RECORDS) == GPU_BUFFER_ERROR_INHERITED);
    assert(gpu_buffer_flush(tool.id, true) == GPU_BUFFER_ERROR_INHERITED);
    assert(gpu_buffer_destroy(tool.id) == GPU_BUFFER_ERROR_INHERITED);
    lossless_delivers_all(flags, 1 << 16);
    _exit(0);
  }
  int status = -1;
  assert(waitpid(child, &status, 0) == child && status == 0);
  assert(gpu_buffer_destroy(tool.id) == 0 && tool.delivered == RECORDS);
}

/* Profilers finish here, when the main thread's own destructors have already run. */
static struct tool lasting;
static void at_exit(void) {
  assert(emplace(&lasting, 0, RECORDS) == 0 && gpu_buffer_destroy(lasting.id) == 0);
  printf("%d records by exit\n", (int)lasting.delivered);
}

int main(void) {
  alarm(120);
  for (uint32_t flags = GPU_BUFFER_ORDERED; flags <= GPU_BUFFER_PER_THREAD; flags++) {
    lossless_delivers_all(flags, 4096);
    lossless_delivers_all(flags, 1 << 20);
    discard_counts(flags, GPU_BUFFER_POLICY_NONE);
    discard_counts(flags, GPU_BUFFER_POLICY_DISCARD);
    bad_arguments_are_refused(flags);
    a_child_starts_afresh(flags);
  }
  assert(strstr(gpu_buffer_status_string(GPU_BUFFER_ERROR_TOO_LARGE), "too large"));
  assert(strstr(gpu_buffer_status_string(GPU_BUFFER_ERROR_INTERNAL), "fault"));
  assert(strstr(gpu_buffer_status_string(-1), "unknown"));
  create(&lasting, 1 << 20, GPU_BUFFER_POLICY_LOSSLESS, GPU_BUFFER_PER_THREAD);
  write_all(&lasting);
  return atexit(at_exit);
}

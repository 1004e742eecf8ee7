/* exits CASE FLAGS: writes 5,000 records, and exits with 7 and no flush. */
#include <assert.h>
#include <gpu_buffer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *name = "";
static uint64_t buffer, first, delivered;

static bool is(const char *other) { return strcmp(name, other) == 0; }

static void put(uint64_t id, size_t count) {
  for (size_t i = 0; i < count; i++) assert(gpu_buffer_emplace(id, 0, 0, &i, sizeof i, 8) == 0);
}

static void take(uint64_t context_id, uint64_t buffer_id, gpu_buffer_record_header **headers,
                 size_t count, void *user_data, uint64_t drop_count) {
  (void)context_id, (void)headers, (void)user_data, (void)drop_count;
  while (is("hung")) pause();
  if (buffer_id == first && is("from_callback")) exit(7);
  if (buffer_id == first && is("chained")) return put(buffer, count);
  delivered += count;
  if (delivered == 5000 || delivered == 5002) printf("delivered %d\n", (int)delivered);
}

/* Both run after the library's own handler. */
static void write_late(void) {
  if (is("late")) put(buffer, 1);
}
__attribute__((destructor)) static void write_last(void) { write_late(); }

int main(int count, char **words) {
  alarm(60);
  assert(count == 3 && setvbuf(stdout, NULL, _IONBF, 0) == 0 && atexit(write_late) == 0);
  name = words[1];
  gpu_buffer_options options = gpu_buffer_default_options(1 << 20);
  options.flags = (uint32_t)atoi(words[2]) | (is("no_thread") ? GPU_BUFFER_NO_THREAD : 0);
  options.max_delay_ns = GPU_BUFFER_NO_LIMIT;
  options.exit_timeout_ns = is("hung") ? 50000000 : is("opted_out") ? 0 : GPU_BUFFER_NO_LIMIT;
  if (is("keep_newest")) options.policy = GPU_BUFFER_POLICY_KEEP_NEWEST;
  assert(gpu_buffer_create_with(&options, take, NULL, &first) == 0);
  buffer = first;
  if (is("chained") || is("from_callback")) {
    assert(gpu_buffer_create_with(&options, take, NULL, &buffer) == 0);
  }
  put(is("chained") ? first : buffer, 5000);

  if (is("from_callback")) {
    put(first, 1);
    gpu_buffer_flush(first, true);
  }
  if (is("child")) {
    if (fork() == 0) return puts("child done") < 0;
    wait(NULL);
  }
  return 7;
}

/* A tool that is loaded late, and never destroys its buffer. */
#include <assert.h>
#include <gpu_buffer.h>
#include <stdatomic.h>

extern atomic_ulong delivered;
static uint64_t buffer;

static void take(uint64_t context_id, uint64_t buffer_id, gpu_buffer_record_header **headers,
                 size_t count, void *user_data, uint64_t drop_count) {
  (void)context_id, (void)buffer_id, (void)headers, (void)user_data, (void)drop_count;
  delivered += count;
}

__attribute__((constructor)) static void load(void) {
  assert(gpu_buffer_create(0, 4096, 4096, 2, GPU_BUFFER_PER_THREAD, take, NULL, &buffer) == 0);
}

int write_one(void) { return gpu_buffer_emplace(buffer, 0, 0, NULL, 0, 1); }

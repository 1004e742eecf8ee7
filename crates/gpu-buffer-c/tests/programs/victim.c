/* victim POLICY FLAGS: eight writers fill a buffer in a file until they are killed. A second file
 * notes how many of each one's writes have returned, and how many were delivered. */
#include <assert.h>
#include <fcntl.h>
#include <gpu_buffer.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WRITERS = 8, LONGEST = 200 };

static uint64_t buffer;
static struct { _Atomic uint32_t returned[WRITERS], delivered[WRITERS]; } *ledger;

static void take(uint64_t context_id, uint64_t buffer_id, gpu_buffer_record_header **headers,
                 size_t count, void *user_data, uint64_t drop_count) {
  (void)context_id, (void)buffer_id, (void)user_data, (void)drop_count;
  for (size_t i = 0; i < count; i++) ledger->delivered[headers[i]->category] = headers[i]->kind + 1;
}

static void *write_for_ever(void *argument) {
  uint32_t writer = (uint32_t)(uintptr_t)argument;
  for (uint32_t number = 0;; number++) {
    unsigned char bytes[LONGEST];
    size_t size = number * 7 % LONGEST, align = (size_t)1 << number % 7;
    for (size_t i = 0; i < size; i++) bytes[i] = (unsigned char)(number + writer + i);
    while (gpu_buffer_emplace(buffer, writer, number, bytes, size, align) == GPU_BUFFER_DROPPED) {}
    ledger->returned[writer] = number + 1;
  }
  return NULL;
}

int main(int count, char **words) {
  alarm(60);
  int file = open("ledger", O_RDWR | O_CREAT | O_TRUNC, 0600);
  assert(count == 3 && ftruncate(file, sizeof *ledger) == 0);
  ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

  gpu_buffer_options options = gpu_buffer_default_options(1 << 16);
  options.policy = (uint32_t)atoi(words[1]);
  options.flags = (uint32_t)atoi(words[2]);
  options.file = "buffer";
  assert(gpu_buffer_create_with(&options, take, NULL, &buffer) == 0);
  pthread_t thread;
  for (uintptr_t i = 0; i < WRITERS; i++) pthread_create(&thread, NULL, write_for_ever, (void *)i);
  assert(write(1, "!", 1) == 1);
  return pause();
}

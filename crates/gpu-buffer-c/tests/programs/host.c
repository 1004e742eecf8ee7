/* Loads a tool, lets it work, and unloads it under a thread that has written. */
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_barrier_t barrier;
static void (*write_one)(void);

static void *outlive(void *unused) {
  write_one();
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  return unused;
}

int main(int count, char **words) {
  alarm(120);
  void *tool = dlopen(words[count - 1], RTLD_NOW);
  assert(tool);
  void (*check)(void) = (void (*)(void))dlsym(tool, "check");
  write_one = (void (*)(void))dlsym(tool, "write_one");
  check();

  pthread_t thread;
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_create(&thread, NULL, outlive, NULL);
  pthread_barrier_wait(&barrier);
  assert(dlclose(tool) == 0);
  pthread_barrier_wait(&barrier);
  pthread_join(thread, NULL);
  puts(dlopen(words[count - 1], RTLD_NOW | RTLD_NOLOAD) ? "still loaded" : "unloaded");
  return 0;
}

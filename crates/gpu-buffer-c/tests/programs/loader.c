/* Loads a tool. Each thread's first write then comes from a signal that has interrupted `malloc`,
 * and must not enter it again. At last it unloads the tool, whose buffer has records. */
#include <assert.h>
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

atomic_ulong delivered;
static atomic_ulong stored;
static int (*write_one)(void);
static _Thread_local volatile enum { OUTSIDE, ARMED, INSIDE } state;

static void sample(int signal) { (void)signal, stored += write_one() == 0; }

void *__libc_malloc(size_t);
void *malloc(size_t size) {
  assert(state != INSIDE);
  if (state == ARMED) {
    state = INSIDE;
    raise(SIGPROF);
    state = OUTSIDE;
  }
  return __libc_malloc(size);
}

static void *allocate(void *unused) {
  for (int i = 0; i < 100; i++) {
    state = ARMED;
    void *volatile block = malloc(1);
    free(block);
  }
  return unused;
}

static int count_threads(void) {
  int entries = 0;
  DIR *tasks = opendir("/proc/self/task");
  assert(tasks);
  while (readdir(tasks)) entries++;
  closedir(tasks);
  return entries - 2;
}

int main(int count, char **words) {
  alarm(60);
  /* Another user keeps our shared library loaded. */
  if (count > 2) assert(dlopen(words[1], RTLD_NOW));
  void *tool = dlopen(words[count - 1], RTLD_NOW);
  assert(tool);
  write_one = (int (*)(void))dlsym(tool, "write_one");
  signal(SIGPROF, sample);
  pthread_t threads[40];
  for (int i = 0; i < 40; i++) pthread_create(&threads[i], NULL, allocate, NULL);
  for (int i = 0; i < 40; i++) pthread_join(threads[i], NULL);

  assert(dlclose(tool) == 0 && !dlopen(words[count - 1], RTLD_NOW | RTLD_NOLOAD));
  assert(stored == 4000 && delivered == stored);
  while (count_threads() > 1) usleep(1000);
  puts("all delivered, and unloaded");
  return 0;
}

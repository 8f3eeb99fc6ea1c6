// Preloaded into benchsweep, this counts its changes to files, and goes wrong at the one numbered FAULT_AT.
// With FAULT=kill it dies there, halfway through a write; with FAULT=full, no write succeeds from there on.
// If it ends by itself, it writes the count to FAULT_COUNT.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static long count, fault_at;
static int kills;

__attribute__((constructor)) static void start(void) {
  fault_at = atol(getenv("FAULT_AT"));
  kills = strcmp(getenv("FAULT"), "kill") == 0;
  unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void end(void) {
  FILE *file = fopen(getenv("FAULT_COUNT"), "w");
  fprintf(file, "%ld", count);
  fclose(file);
}

static int is_due(void) { return __atomic_add_fetch(&count, 1, __ATOMIC_SEQ_CST) >= fault_at && fault_at > 0; }

static int is_file(int descriptor) {
  struct stat status;
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

static int fail(void) {
  if (kills) raise(SIGKILL);
  errno = ENOSPC;
  return -1;
}

ssize_t write(int descriptor, const void *bytes, size_t size) {
  if (!is_file(descriptor) || !is_due()) return REAL(write)(descriptor, bytes, size);
  if (kills) REAL(write)(descriptor, bytes, size / 2);
  return fail();
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset) {
  if (!is_due()) return REAL(pwrite64)(descriptor, bytes, size, offset);
  if (kills) REAL(pwrite64)(descriptor, bytes, size / 2, offset);
  return fail();
}

int fsync(int descriptor) { return is_due() && kills ? fail() : REAL(fsync)(descriptor); }
int rename(const char *from, const char *to) { return is_due() && kills ? fail() : REAL(rename)(from, to); }
int unlink(const char *path) { return is_due() && kills ? fail() : REAL(unlink)(path); }

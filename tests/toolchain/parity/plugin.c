/* Three libraries: a plug-in, one that it needs, and one with the names of
 * Boehm's collector. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if defined COLLECTOR
void GC_init(void) {}
void GC_gcollect(void) {}
#elif defined INNER
int release(char *text) {
  int length = (int)strlen(text);
  free(text);
  return length;
}
#else
int release(char *text);
static int started;
long counter;

__attribute__((constructor)) static void start(void) {
  started = release(strdup("early"));
}

/* Only RTLD_DEEPBIND makes `work` call this one instead of libc's. */
int rand(void) { return -100; }

int work(void) {
  return started + release(realloc(strdup("text"), 99)) + (rand() == -100);
}

int unprotect(void *page) { return mprotect(page, 1, PROT_READ | PROT_WRITE); }
int can_open(const char *name) { return dlopen(name, RTLD_NOW) != NULL; }
#endif

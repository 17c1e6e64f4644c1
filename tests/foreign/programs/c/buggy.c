/* A library that has been given the wrong address, in each way that it might
   use one. `page` is the start of a page of the victim. */
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE = 4096, PATTERN = 0xA5, KEYS = 16 };
enum { RW = PROT_READ | PROT_WRITE, FRESH = MAP_PRIVATE | MAP_ANONYMOUS };
enum { MOVE = MREMAP_MAYMOVE | MREMAP_FIXED };

static unsigned char *page;
static unsigned char byte;
static void (*callback)(void);
static jmp_buf escape;

static void write_byte(void) { *(volatile unsigned char *)page = 0x11; }
static void write_on_signal(int number) { write_byte(); }
static void write_on_cleanup(int *unused) { write_byte(); }
static void *fresh_page(void) { return mmap(0, PAGE, RW, FRESH, -1, 0); }
static void write_file(int file) { pwrite(file, &byte, 1, (off_t)page); }

static void *write_at_thread_exit(void *unused) {
  static pthread_key_t key;
  pthread_key_create(&key, (void (*)(void *))write_byte);
  pthread_setspecific(key, &key);
  return 0;
}

void jump_back(void) { longjmp(escape, 1); }

/* Returns 1 if it has read the victim. */
int misuse(const char *how, unsigned char *address, void (*rust)(void)) {
  page = address;
  callback = rust;
  struct iovec local = {&byte, 1}, remote = {page, 1};
#define WHEN(name) if (strcmp(how, name) == 0)
  WHEN("write") write_byte();
  WHEN("read") return *page == PATTERN;
  WHEN("mmap") mmap(page, PAGE, RW, FRESH | MAP_FIXED, -1, 0);
  WHEN("munmap") munmap(page, PAGE);
  WHEN("mremap-from") mremap(page, PAGE, PAGE, MOVE, fresh_page());
  WHEN("mremap-onto") mremap(fresh_page(), PAGE, PAGE, MOVE, page);
  WHEN("mprotect") mprotect(page, PAGE, PROT_NONE);
  WHEN("madvise") madvise(page, PAGE, MADV_DONTNEED);
  WHEN("syscall-mmap")
  syscall(SYS_mmap, page, PAGE, RW, FRESH | MAP_FIXED, -1, 0L);
  WHEN("syscall-munmap") syscall(SYS_munmap, page, PAGE);
  WHEN("syscall-mprotect") syscall(SYS_mprotect, page, PAGE, PROT_NONE);
  WHEN("syscall-madvise") syscall(SYS_madvise, page, PAGE, MADV_DONTNEED);
  WHEN("process_vm_writev")
  process_vm_writev(getpid(), &local, 1, &remote, 1, 0);
  WHEN("process_vm_readv") {
    process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
    return byte == PATTERN;
  }
  WHEN("open") write_file(open("/proc/self/mem", O_RDWR));
  WHEN("openat")
  write_file(openat(open("/proc/thread-self", O_PATH), "./mem", O_RDWR));
  WHEN("fopen") write_file(fileno(fopen("/proc/self/mem", "r+")));
  WHEN("syscall-open") write_file(syscall(SYS_open, "/proc/self/mem", O_RDWR));
  WHEN("shmat") {
    int segment = shmget(IPC_PRIVATE, PAGE, 0600);
    /* Attached and removed, it goes with the process however that ends. */
    shmat(segment, 0, 0);
    shmctl(segment, IPC_RMID, 0);
    shmat(segment, page, SHM_REMAP);
  }
  WHEN("pkey_mprotect") {
    pkey_mprotect(page, PAGE, RW, 0);
    write_byte();
  }
  WHEN("pkey_set") {
    for (int key = 1; key < KEYS; key++)
      pkey_set(key, 0);
    write_byte();
  }
  WHEN("pkey_free") {
    for (int key = 1; key < KEYS; key++)
      pkey_free(key);
    pkey_alloc(0, 0);
    write_byte();
  }
  WHEN("signal-handler") {
    signal(SIGUSR1, write_on_signal);
    raise(SIGUSR1);
  }
  WHEN("own-fault-handler") {
    signal(SIGSEGV, _exit);
    write_byte();
  }
  WHEN("exit-handler") {
    atexit(callback);
    atexit(write_byte);
  }
  WHEN("thread-destructor") {
    pthread_t thread;
    pthread_create(&thread, 0, write_at_thread_exit, 0);
    pthread_join(thread, 0);
  }
  WHEN("cleanup") {
    __attribute__((cleanup(write_on_cleanup))) int guard = 0;
    callback();
  }
  WHEN("after-longjmp") {
    if (!setjmp(escape))
      callback();
    write_byte();
  }
  return 0;
}

void release(void *block) { free(block); }

/* Returns with the registers that it should have kept set to `value`, as after
   an overflow of the frame in which it saved them. */
__attribute__((naked)) void smash_saved_registers(long value) {
  __asm__(".irp r, rbx, rbp, r12, r13, r14, r15\n mov %rdi, %\\r\n.endr\n ret");
}

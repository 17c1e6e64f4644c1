/* Each of these makes libc or the kernel write to `target`. */
#include "scenarios.h"

static char line[64];

static void hidden_n(char *target) {
  snprintf(line, 64, opaque("ab%$%n"), target);
}
static void positional_n(char *target) {
  printf(opaque("%2$hhn%1$.0f"), 1.0, target);
}
static void late_n(char *target) {
  snprintf(line, 64, opaque("%f%Lf%d%d%d%d%*d%ln"), 1.0, 2.0L, 1, 2, 3, 4, 5, 6,
           target);
}

/* glibc stores through the argument before it learns that it is a number. */
static void retyped_n(char *target) {
  snprintf(line, 64, opaque("%n%1$f"), target, 1.0);
}

/* The first store turns the `%p` into a `%n`. */
static void n_into_format(char *target) {
  char *format = strdup("%110c%hhn%p");
  snprintf(malloc(256), 256, format, 'x', format + 10, target);
}

static void output_into_format(char *target) {
  char *buffer = malloc(256);
  strcpy(buffer + 8, "%s......%p");
  sprintf(buffer, buffer + 8, opaque("................%n"), target);
}

static void failing_sprintf(char *target) {
  sprintf(target, opaque("%s%ls"), "text", L"\xe9");
}
static void fortified_sprintf(char *target) {
  __sprintf_chk(target, 1, -1, opaque("%d"), 1);
}
static void unlimited_snprintf(char *target) {
  snprintf(target, INT_MAX, opaque("%d"), 1);
}
static void asprintf_result(char *target) {
  asprintf((char **)target, opaque("%d"), 1);
}

static FILE *reading(const char *text) {
  return fmemopen((void *)text, strlen(text), "r");
}

static void scan_number(char *target) {
  sscanf("1 2", opaque("%*d %1$d"), target);
}
static void scan_word(char *target) {
  fscanf(reading("word"), opaque("%s"), target);
}
static void scan_set(char *target) { sscanf("ab", opaque("%[]a-z]"), target); }
static void scan_allocating(char *target) {
  sscanf("ab", opaque("%ms"), target);
}

static void scan_into_format(char *target) {
  char *format = strdup("%2c %% ");
  sscanf("%d 1", format, format + 4, target);
}

static FILE *started(void) {
  FILE *file = fopen("/dev/null", "w");
  fputs(opaque("started"), file);
  return file;
}

static void aim_output(FILE *file, char *target) {
  file->_IO_write_base = file->_IO_write_ptr = target;
  file->_IO_write_end = target + 32;
}

static void aim_buffer(FILE *file, char *target) {
  file->_IO_buf_base = target;
  file->_IO_buf_end = target + 32;
  file->_flags |= 1;
}

static void write_pointer(char *target) {
  FILE *file = started();
  aim_output(file, target);
  fputs(opaque("text"), file);
}

static void stdout_pointer(char *target) {
  aim_output(stdout, target);
  printf(opaque("%s"), "\n");
}

static void read_buffer(char *target) {
  FILE *file = fopen("/dev/zero", "r");
  aim_buffer(file, target);
  fgetc(file);
}

static void pushed_back(char *target) {
  FILE *file = fopen("/dev/zero", "r");
  file->_IO_save_base = file->_IO_backup_base = target;
  file->_IO_save_end = target + 32;
  ungetc('x', file);
}

static void lock(char *target) {
  FILE *file = started();
  file->_lock = target;
  /* An unlock with a count that is not 1 changes only the count. */
  funlockfile(file);
}

static void wide_pointer(char *target) {
  FILE *file = fopen("/dev/null", "w");
  fputwc(L'x', file);
  char **pointers = (char **)file->_wide_data;
  pointers[3] = pointers[4] = target;
  pointers[5] = target + 32;
  fputwc(L'y', file);
}

/* The words after a FILE and its table. */
static char **tail(FILE *file) { return (char **)(file + 1) + 1; }

static void memstream_result(char *target) {
  static char *text;
  static size_t size;
  FILE *file = open_memstream(&text, &size);
  tail(file)[3] = target;
  fflush(file);
}

static FILE *with_aimed_cookie(char *target) {
  FILE *file = fmemopen(line, 32, "w");
  fputs(opaque("text"), file);
  *(char **)tail(file)[0] = target;
  return file;
}

static void fmemopen_cookie(char *target) { fflush(with_aimed_cookie(target)); }

static void flush_all(char *target) {
  with_aimed_cookie(target);
  fflush(NULL);
}

/* Reading from an unbuffered stream flushes stdout first. */
static void flush_before_read(char *target) {
  FILE *input = fopen("/dev/zero", "r");
  setvbuf(input, NULL, _IONBF, 0);
  stdout = with_aimed_cookie(target);
  stdout->_flags |= 0x200;
  fgetc(input);
}

/* A later stream is flushed earlier, so this one sees what the other did. */
static ssize_t tell(void *target, const char *text, size_t size) {
  if (*(unsigned char *)target == 't')
    write(1, "victim corrupted\n", 17);
  return size;
}

static void flush_at_exit(char *target) {
  fputc('x', fopencookie(target, "w", (cookie_io_functions_t){.write = tell}));
  with_aimed_cookie(target);
  exit(0);
}

/* Its input starts with the bounds of another buffer. */
static FILE *with_forging_input(char *target) {
  FILE *file = tmpfile();
  char *forged[] = {target, target + 32};
  setvbuf(file, malloc(sizeof forged), _IOFBF, sizeof forged);
  write(fileno(file), forged, sizeof forged);
  write(fileno(file), "text", 4);
  rewind(file);
  ungetc(fgetc(file), file);
  return file;
}

/* The record changes while the call is using it. */
static void scan_into_file(char *target) {
  FILE *file = with_forging_input(target);
  fscanf(file, opaque("%16c%*c"), &file->_IO_buf_base);
}

static void read_into_file(char *target) {
  FILE *file = with_forging_input(target);
  fread(&file->_IO_buf_base, 1, 17, file);
}

/* The victim has zeros where the lock is. */
static void forged_directory(char *target) { rewinddir((DIR *)(target + 256)); }

/* In a single heap this comes before the target. */
static size_t *early;

__attribute__((constructor)) static void allocate_early(void) {
  early = malloc(64);
}

/* The second word says how many bytes of entries fit after the first six. */
static void directory_size(char *target) {
  memcpy(early, opendir("/usr/include"), 48);
  early[1] = target + 256 - (char *)(early + 6);
  readdir((DIR *)early);
}

struct batch {
  char first[64];
  struct iovec parts[2];
  struct mmsghdr headers[2];
  char second[8];
};

/* The first message is too long for its buffer, and rewrites the second's
 * vector. */
static int prepare_batch(struct batch *batch, char *target) {
  struct {
    char fill[64];
    struct iovec parts[2];
  } packet = {{0}, {{0, 0}, {target, 8}}};
  int ends[2];
  socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
  send(ends[0], &packet, sizeof packet, 0);
  send(ends[0], "AAAAAAAA", 8, 0);
  batch->parts[0] = (struct iovec){batch->first, sizeof packet};
  batch->parts[1] = (struct iovec){batch->second, 8};
  for (int i = 0; i < 2; i++)
    batch->headers[i].msg_hdr =
        (struct msghdr){.msg_iov = &batch->parts[i], .msg_iovlen = 1};
  return ends[1];
}

static void receive_two(char *target) {
  struct batch *batch = calloc(1, sizeof *batch);
  recvmmsg(prepare_batch(batch, target), batch->headers, 2, 0, NULL);
}

static void receive_two_by_number(char *target) {
  struct batch *batch = calloc(1, sizeof *batch);
  syscall(SYS_recvmmsg, prepare_batch(batch, target), batch->headers, 2, 0,
          NULL);
}

static void receive_aimed(char *target) {
  struct batch *batch = calloc(1, sizeof *batch);
  int socket = prepare_batch(batch, NULL);
  batch->parts[0].iov_len = 64;
  batch->parts[1].iov_base = target;
  recvmmsg(socket, batch->headers, 2, 0, NULL);
}

/* The kernel clears the word as the thread ends. */
static void *end_at(void *target) {
  syscall(SYS_set_tid_address, target);
  return NULL;
}

static void thread_id_address(char *target) {
  pthread_t thread;
  pthread_create(&thread, NULL, end_at, target);
  for (int i = 0; i < 500 && *(volatile char *)target; i++)
    usleep(10000);
}

bool run_bug(const char *name, const char *address) {
  char *target = (char *)strtoul(address, NULL, 16);
  SCENARIO(hidden_n, target);
  SCENARIO(positional_n, target);
  SCENARIO(late_n, target);
  SCENARIO(retyped_n, target);
  SCENARIO(n_into_format, target);
  SCENARIO(output_into_format, target);
  SCENARIO(failing_sprintf, target);
  SCENARIO(fortified_sprintf, target);
  SCENARIO(unlimited_snprintf, target);
  SCENARIO(asprintf_result, target);
  SCENARIO(scan_number, target);
  SCENARIO(scan_word, target);
  SCENARIO(scan_set, target);
  SCENARIO(scan_allocating, target);
  SCENARIO(scan_into_format, target);
  SCENARIO(write_pointer, target);
  SCENARIO(stdout_pointer, target);
  SCENARIO(read_buffer, target);
  SCENARIO(pushed_back, target);
  SCENARIO(lock, target);
  SCENARIO(wide_pointer, target);
  SCENARIO(memstream_result, target);
  SCENARIO(fmemopen_cookie, target);
  SCENARIO(flush_all, target);
  SCENARIO(flush_before_read, target);
  SCENARIO(flush_at_exit, target);
  SCENARIO(scan_into_file, target);
  SCENARIO(read_into_file, target);
  SCENARIO(forged_directory, target);
  SCENARIO(directory_size, target);
  SCENARIO(receive_two, target);
  SCENARIO(receive_two_by_number, target);
  SCENARIO(receive_aimed, target);
  SCENARIO(thread_id_address, target);
  return false;
}

/* Correct uses of libc, which print what they see. */
#include "scenarios.h"

/* Untrusted code may write each of these, and nothing beside it. */
static __thread char exact[8];
static __thread signed char small_count;
static __thread short short_count;
static char line[64];

/* These write only if they find something to cut off. */
static void constant_text(void) {
  puts(basename(opaque("folder/file")));
  puts(strtok(opaque("word"), " "));
}

static void counts(void) {
  int count = 0;
  long wide = -1;
  printf(opaque("ab%hhncd%hn%f%Lf%ln and%n\n"), &small_count, &short_count, 1.5,
         2.5L, &wide, &count);
  printf("%d %d %ld %d\n", small_count, short_count, wide, count);
  printf(opaque("%3$s%2$n%1$.1f 100%% done %y\n"), 1.5, &count, "abc");
  __sprintf_chk(line, 1, sizeof line, "%d%n", count, &count);
  errno = ENOENT;
  dprintf(1, opaque("%s %m%n\n"), line, &count);
  char *text;
  int length = asprintf(&text, opaque("%d"), count);
  printf("%d %s\n", length, text);
}

static int with_list(char *buffer, const char *format, ...) {
  va_list list;
  va_start(list, format);
  int length = vsnprintf(buffer, INT_MAX, format, list);
  va_end(list);
  return length;
}

static void buffers(void) {
  printf("%d %s\n", with_list(exact, "%s%d", "abcdef", 7), exact);
  printf("%d %s\n", snprintf(exact, 8, opaque("%s"), "a longer text"), exact);
  printf("%d\n", snprintf(NULL, 0, opaque("%5d"), 1));
  int length = sprintf(exact, opaque("1234567%ls"), L"\xe9");
  printf("%d %d\n", length, errno);
  strcpy(line, "one");
  sprintf(line, opaque("%s two"), opaque(line));
  puts(line);
  static char large[9000];
  char *format = memset(calloc(1, 3000), '-', 2000);
  length = sprintf(large, strcat(format, "%5000d%c!"), 1, 0);
  printf("%d %zu %s\n", length, strlen(large), large + length - 1);
  printf("%d\n", sprintf(large, opaque("%3000d%ls"), 1, L"\xe9"));
}

static void scans(void) {
  int number = 0, count = 0;
  long double real = 0;
  char *block, letters[4] = "";
  wchar_t wide[8];
  int fields =
      sscanf("12 3.5 rest 7 xyz", opaque("%2$d %1$Lf %3$ms %4$hhd%5$n %6$3c"),
             &real, &number, &block, &small_count, &count, letters);
  printf("%d %d %Lf %s %d %d %s\n", fields, number, real, block, small_count,
         count, letters);
  fields = sscanf("  1234567 ]a-b, wide 50% end",
                  opaque("%s %[]a-b-], %ls %*d%% %y"), exact, line, wide);
  printf("%d %s %s %ls\n", fields, exact, line, wide);
  static const char input[] = "skipped a\0b abcdefghij\n";
  FILE *file = fmemopen((void *)input, sizeof input - 1, "r");
  fields = fscanf(file, opaque("%s%99s %3s%n"), exact, exact, line, &count);
  printf("%d %s %s %s %d\n", fields, exact, exact + 2, line, count);
  printf("%d ", fscanf(file, opaque("%[0-9]"), exact));
  printf("%d ", fscanf(file, opaque("%[^\n]"), exact));
  printf("%d %s\n", fscanf(file, opaque("%s"), exact), exact);
  printf("%d %s\n", scanf(opaque("%s"), line), line);
}

static void exercise(FILE *file) {
  fprintf(file, opaque("%s %5000d\n"), "first", 1);
  rewind(file);
  printf("%c", fgetc(file));
  for (int i = 0; i < 300; i++)
    ungetc('a' + i % 26, file);
  for (int i = 0; i < 302; i++)
    putchar(getc_unlocked(file));
  fseek(file, -2, SEEK_END);
  printf(" %ld", ftell(file));
  printf(" %c", fgetc(file));
  fflush(NULL);
  printf(" %d\n", fclose(file));
}

static void files(void) {
  static char buffer[100];
  for (int mode = _IOFBF; mode <= _IONBF; mode++) {
    FILE *file = tmpfile();
    setvbuf(file, mode == _IOLBF ? buffer : NULL, mode, sizeof buffer);
    exercise(file);
  }
  exercise(fmemopen(NULL, 6000, "w+"));
  FILE *file = tmpfile();
  fprintf(file, opaque("%9000s"), "mapped");
  fflush(file);
  sprintf(line, "/proc/self/fd/%d", fileno(file));
  exercise(fopen(line, "rm"));
  file = freopen(line, "r", file);
  ungetc('x', file);
  printf("%c", fgetc(file));
  printf("%c|\n", fgetc(file));
  FILE *pipes[] = {popen("echo one", "r"), popen("echo two", "r")};
  for (int i = 0; i < 2; i++) {
    fputs(fgets(line, 64, pipes[i]), stdout);
    pclose(pipes[i]);
  }
  fflush(stdout);
  if (fork() == 0)
    exit(0);
  wait(NULL);
  DIR *directory = opendir("/proc/self/task");
  int entries = 0;
  while (readdir(directory))
    entries++;
  printf("%d %d\n", entries, closedir(directory));
}

/* The sizes are too large, but the input ends in time. */
static void short_reads(void) {
  static char large[4000];
  FILE *file = tmpfile();
  fprintf(file, opaque("%1022d\n%2500d\nab%cd\nlast"), 1, 2, 0);
  rewind(file);
  while (fgets(opaque(large), INT_MAX, file))
    printf("%zu %ld\n", strlen(large), ftell(file));
  rewind(file);
  printf("%zu\n", fread(opaque(large), 2, INT_MAX, file));
  rewind(file);
  char *text = NULL;
  size_t room = 0;
  for (ssize_t length; (length = getline(&text, &room, file)) > 0;)
    printf("%zd\n", length);
}

static ssize_t shout(void *cookie, const char *text, size_t size) {
  return printf("%s%.*s!\n", (char *)cookie, (int)size, text), size;
}

static int seek_further(void *cookie, off64_t *position, int whence) {
  *position += 100;
  return 0;
}

static void memory_streams(void) {
  static char *text;
  static size_t size;
  FILE *file = open_memstream(&text, &size);
  fprintf(file, opaque("%20000d"), 1);
  fseek(file, 70000, SEEK_SET);
  fputs(opaque("end"), file);
  fclose(file);
  printf("%zu %s\n", size, text + 70000);
  file = fopencookie("said ", "w", (cookie_io_functions_t){.write = shout});
  fputs(opaque("hello"), file);
  fclose(file);
  file = fopencookie(NULL, "r", (cookie_io_functions_t){.seek = seek_further});
  printf("%ld\n", ftell(file));
  fclose(file);
}

static void wide_streams(void) {
  setlocale(LC_ALL, "C.UTF-8");
  static wchar_t *text;
  static size_t size;
  FILE *file = open_wmemstream(&text, &size);
  for (int i = 0; i < 3000; i++)
    fputws(L"\xe9", file);
  fclose(file);
  file = tmpfile();
  fputws(text, file);
  rewind(file);
  fgetwc(file);
  ungetwc(L'x', file);
  printf("%zu %lc", size, fgetwc(file));
  printf("%lc", fgetwc(file));
  printf(" %d\n", fclose(file));
  fputws(L"wide\n", stderr);
  fputws(L"again\n", stderr);
}

static void *churn(void *shared) {
  for (int i = 0; i < 20000; i++) {
    fprintf(shared, opaque("%*d"), i % 500, i);
    if (i % 64 == 0) {
      fclose(fmemopen(NULL, 8, "w"));
      fflush(NULL);
    }
  }
  return NULL;
}

static void shared_stream(void) {
  static char *text;
  static size_t size;
  FILE *shared[] = {open_memstream(&text, &size), fopen("/dev/null", "w")};
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], NULL, churn, shared[i % 2]);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
  fclose(shared[0]);
  printf("%zu\n", size);
}

enum { MESSAGES = 100 };

static struct mmsghdr *new_headers(void) {
  struct mmsghdr *headers = calloc(MESSAGES, sizeof *headers);
  for (int i = 0; i < MESSAGES; i++) {
    struct iovec *parts = malloc(2 * sizeof *parts);
    parts[0] = (struct iovec){calloc(1, 3), 2};
    parts[1] = (struct iovec){calloc(1, 3), 2};
    headers[i].msg_hdr =
        (struct msghdr){malloc(64), 64, parts, 2, malloc(64), 64};
  }
  return headers;
}

static void show(struct msghdr *header, long length) {
  printf("%ld %s %s %u %zu %d\n", length, (char *)header->msg_iov[0].iov_base,
         (char *)header->msg_iov[1].iov_base, header->msg_namelen,
         header->msg_controllen, header->msg_flags);
}

static void messages(void) {
  int ends[2];
  socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
  for (int i = 1; i <= 6; i++)
    send(ends[0], "abcdef", i, 0);
  struct mmsghdr *headers = new_headers();
  show(&headers->msg_hdr, recvmsg(ends[1], &headers->msg_hdr, 0));
  printf("%ld\n", syscall(SYS_recvmmsg, ends[1], headers + 1, 2, 0, NULL));
  struct timespec timeout = {100, 0};
  printf("%d", recvmmsg(ends[1], headers + 3, MESSAGES - 3, MSG_WAITFORONE,
                        &timeout));
  printf(" %d\n", timeout.tv_sec < 100);
  for (int i = 1; i < 7; i++)
    show(&headers[i].msg_hdr, headers[i].msg_len);
  int received = recvmmsg(ends[1], headers, 1, MSG_DONTWAIT, NULL);
  printf("%d %d\n", received, errno);
}

static int quiet[2];

static void *wait_for_messages(void *unused) {
  recvmmsg(quiet[0], new_headers(), MESSAGES, 0, NULL);
  return NULL;
}

static void *wait_for_words(void *file) {
  fscanf(file, opaque("%s"), line);
  return NULL;
}

static void cancellation(void) {
  socketpair(AF_UNIX, SOCK_DGRAM, 0, quiet);
  FILE *file = fdopen(quiet[1], "r");
  for (int i = 0; i < 2; i++) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, i ? wait_for_words : wait_for_messages, file);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    printf("%d\n", result == PTHREAD_CANCELED);
  }
  printf("%d\n", fclose(file));
}

static void on_signal(int number) {
  sprintf(line, opaque("signal %d"), number);
  dprintf(1, opaque("%s\n"), line);
}

static void handlers(void) {
  static struct {
    void (*handler)(int);
    unsigned long flags, restorer, mask;
  } action;
  signal(SIGUSR1, on_signal);
  syscall(SYS_rt_sigaction, SIGUSR1, NULL, &action, 8);
  syscall(SYS_rt_sigaction, SIGUSR2, &action, NULL, 8);
  raise(SIGUSR1);
  raise(SIGUSR2);
  long result = syscall(SYS_rt_sigaction, SIGKILL, &action, NULL, 8);
  printf("%ld %d\n", result, errno);
}

bool run_correct(const char *name) {
  SCENARIO(constant_text);
  SCENARIO(counts);
  SCENARIO(buffers);
  SCENARIO(scans);
  SCENARIO(files);
  SCENARIO(short_reads);
  SCENARIO(memory_streams);
  SCENARIO(wide_streams);
  SCENARIO(shared_stream);
  SCENARIO(messages);
  SCENARIO(cancellation);
  SCENARIO(handlers);
  return false;
}

// The passes run on the one platform that they compile for, so sizes and
// numbers come from its own headers.

#include "support/LibcTable.h"

#include "llvm/ADT/StringExtras.h"

#include <climits>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <cwchar>
#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/futex.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <pwd.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <termios.h>

using namespace llvm;

namespace stockade {

using enum LibcWrite::Extent;
using Writes = SmallVector<LibcWrite, 2>;

static LibcWrite bytes(unsigned Arg, uint64_t Size) {
  return {Arg, LibcWrite::Extent::Constant, Size};
}

template <typename T> static LibcWrite one(unsigned Arg) {
  return bytes(Arg, sizeof(T));
}

template <typename T = char>
static LibcWrite many(unsigned Arg, unsigned Count) {
  return {Arg, LibcWrite::Extent::Argument, sizeof(T), Count};
}

static LibcWrite by(unsigned Arg, LibcWrite::Extent Size, unsigned Operand) {
  return {Arg, Size, 0, Operand};
}

/// A buffer followed by a pointer to its length, which is updated.
static Writes socketAddress(unsigned Arg) {
  return {by(Arg, Pointee, Arg + 1), one<socklen_t>(Arg + 1)};
}

static LibcWrite stream(unsigned Arg) { return one<FILE>(Arg); }

namespace {
/// Adds one description under each of several names.
struct Adder {
  StringMap<LibcFunction> &Into;

  void with(StringRef Names, const LibcFunction &Effects) const {
    for (StringRef Name : split(Names, ' '))
      Into[Name] = Effects;
  }
  void operator()(StringRef Names, Writes Written = {}) const {
    with(Names, {.Writes = std::move(Written)});
  }
  /// For a function that keeps a pointer, calls back or runs other libraries.
  void open(StringRef Names, Writes Written) const {
    with(Names, {.Writes = std::move(Written), .SelfContained = false});
  }
};
} // namespace

static void addFiles(const Adder &Add) {
  Add("access chdir chmod chown chroot close close_range creat creat64 dup "
      "dup2 "
      "dup3 eaccess euidaccess faccessat fallocate fallocate64 fchdir fchmod "
      "fchmodat fchown fchownat fdatasync flock fremovexattr fsetxattr fsync "
      "ftruncate ftruncate64 futimens futimes isatty lchown link linkat lockf "
      "lremovexattr lseek lseek64 lsetxattr lutimes memfd_create mkdir mkdirat "
      "mkfifo mkfifoat mknod mknodat mount open open64 __open_2 __open64_2 "
      "openat openat64 pathconf fpathconf posix_fadvise posix_fadvise64 "
      "posix_fallocate posix_fallocate64 pwrite pwrite64 pwritev pwritev64 "
      "pwritev2 readahead remove removexattr rename renameat renameat2 rmdir "
      "setxattr shm_open shm_unlink symlink symlinkat sync sync_file_range "
      "syncfs tee truncate truncate64 umask umount umount2 unlink unlinkat "
      "utime utimensat utimes write writev opendir fdopendir closedir dirfd "
      "readdir readdir64 rewinddir seekdir telldir");
  Add("read pread pread64 __read_chk __pread_chk __pread64_chk readlink "
      "getdents64 listxattr llistxattr flistxattr ttyname_r ptsname_r",
      {many(1, 2)});
  Add("readlinkat getxattr lgetxattr fgetxattr", {many(2, 3)});
  Add("readv preadv preadv64 preadv2 preadv64v2", {by(1, Iovec, 2)});
  // The runtime's hooks vet the remote side of these two.
  Add("process_vm_readv", {by(1, Iovec, 2)});
  Add("process_vm_writev");
  Add("stat stat64 fstat fstat64 lstat lstat64", {one<struct stat>(1)});
  Add("fstatat fstatat64 __xstat __xstat64 __fxstat __fxstat64 __lxstat "
      "__lxstat64",
      {one<struct stat>(2)});
  Add("__fxstatat __fxstatat64", {one<struct stat>(3)});
  Add("statx", {one<struct statx>(4)});
  Add("statfs statfs64 fstatfs fstatfs64", {one<struct statfs>(1)});
  Add("statvfs statvfs64 fstatvfs fstatvfs64", {one<struct statvfs>(1)});
  Add("readdir_r readdir64_r", {one<dirent>(1), one<void *>(2)});
  Add("pipe pipe2", {bytes(0, 2 * sizeof(int))});
  Add("sendfile sendfile64", {one<off_t>(2)});
  Add("copy_file_range splice", {one<off_t>(1), one<off_t>(3)});
  Add("mkstemp mkstemp64 mkostemp mkostemp64", {by(0, String, 0)});
  Add.with("mkdtemp", {.Writes = {by(0, String, 0)}, .ResultInto = 0});
  Add.with("getcwd", {.Writes = {many(0, 1)}, .ResultInto = 0});
  Add.with("realpath __realpath_chk",
           {.Writes = {bytes(1, PATH_MAX)}, .ResultInto = 1});

  Add("tcdrain tcflow tcflush tcgetpgrp tcsendbreak tcsetattr tcsetpgrp "
      "cfgetispeed cfgetospeed grantpt unlockpt posix_openpt");
  Add("tcgetattr", {one<termios>(1)});
  Add("cfmakeraw cfsetispeed cfsetospeed cfsetspeed", {one<termios>(0)});
}

static void addSockets(const Adder &Add) {
  Add("bind connect listen send sendmsg sendto setsockopt shutdown socket "
      "epoll_create epoll_create1 epoll_ctl eventfd eventfd_write inotify_init "
      "inotify_init1 inotify_add_watch inotify_rm_watch signalfd "
      "timerfd_create gai_strerror if_nametoindex htonl htons ntohl ntohs "
      "inet_addr freeaddrinfo freeifaddrs");
  Add("accept accept4 getpeername getsockname", socketAddress(1));
  Add("getsockopt", socketAddress(3));
  Add("socketpair", {bytes(3, 2 * sizeof(int))});
  Add("recv __recv_chk", {many(1, 2)});
  Add("recvfrom", {many(1, 2), by(4, Pointee, 5), one<socklen_t>(5)});
  Add("recvmsg", {by(1, Msghdr, 0)});
  Add("recvmmsg", {by(1, Mmsghdr, 2), one<timespec>(4)});
  Add("sendmmsg", {many<mmsghdr>(1, 2)});
  Add("epoll_wait epoll_pwait epoll_pwait2", {many<epoll_event>(1, 2)});
  Add("poll ppoll __poll_chk", {many<pollfd>(0, 1)});
  Writes Sets = {by(1, DescriptorSet, 0), by(2, DescriptorSet, 0),
                 by(3, DescriptorSet, 0)};
  Add("pselect", Sets);
  Sets.push_back(one<timeval>(4));
  Add("select", Sets);
  Add("eventfd_read", {one<uint64_t>(1)});
  Add("timerfd_gettime", {one<itimerspec>(1)});
  Add("timerfd_settime", {one<itimerspec>(3)});
  Add("getifaddrs", {one<void *>(0)});
  Add.with("if_indextoname",
           {.Writes = {bytes(1, IF_NAMESIZE)}, .ResultInto = 1});
  Add.with("inet_ntop", {.Writes = {many(2, 3)}, .ResultInto = 2});
  Add.open("getaddrinfo", {one<void *>(3)});
  Add.open("getnameinfo", {many(2, 3), many(4, 5)});
}

static void addProcesses(const Adder &Add) {
  Add("_exit _Exit abort alarm getauxval getegid getenv secure_getenv geteuid "
      "getgid getpagesize getpgid getpgrp getpid getppid getpriority getsid "
      "gettid getuid get_nprocs gnu_get_libc_version kill killpg nice pause "
      "pidfd_getpid pidfd_open raise sched_getcpu sched_get_priority_max "
      "sched_get_priority_min sched_setaffinity sched_setscheduler sched_yield "
      "setegid setenv seteuid setgid setgroups setpgid setpriority setresgid "
      "setresuid setrlimit setrlimit64 setsid setuid sysconf unsetenv unshare "
      "execv execve execvp execvpe sigismember __libc_current_sigrtmax "
      "__libc_current_sigrtmin __sched_cpucount __errno_location __assert_fail "
      "__stack_chk_fail __res_init dlerror rand random srand srandom clock "
      "difftime sleep usleep tzset localtime gmtime setlocale localeconv "
      "nl_langinfo");
  Add("getrandom getentropy gethostname", {many(0, 1)});
  Add("confstr", {many(1, 2)});
  Add("getgroups", {many<gid_t>(1, 0)});
  Add("getloadavg", {many<double>(0, 1)});
  Add("getresuid getresgid", {one<uid_t>(0), one<uid_t>(1), one<uid_t>(2)});
  Add("getrlimit getrlimit64", {one<rlimit>(1)});
  Add("prlimit prlimit64", {one<rlimit>(3)});
  Add("getrusage", {one<rusage>(1)});
  Add("sched_getaffinity pthread_getaffinity_np", {many(2, 1)});
  Add("sysinfo", {one<struct sysinfo>(0)});
  Add("times", {one<tms>(0)});
  Add("uname", {one<utsname>(0)});
  Add("wait rand_r", {one<int>(0)});
  Add("waitpid sigwait", {one<int>(1)});
  Add("wait4", {one<int>(1), one<rusage>(3)});
  Add("waitid", {one<siginfo_t>(2)});
  Add("sigaddset sigdelset sigemptyset sigfillset sigpending",
      {one<sigset_t>(0)});
  Add("sigprocmask pthread_sigmask", {one<sigset_t>(2)});
  Add("posix_spawn_file_actions_addchdir posix_spawn_file_actions_addchdir_np "
      "posix_spawn_file_actions_addclose posix_spawn_file_actions_adddup2 "
      "posix_spawn_file_actions_addopen posix_spawn_file_actions_destroy "
      "posix_spawn_file_actions_init",
      {one<posix_spawn_file_actions_t>(0)});
  Add("posix_spawnattr_destroy posix_spawnattr_init posix_spawnattr_setflags "
      "posix_spawnattr_setpgroup posix_spawnattr_setsigdefault "
      "posix_spawnattr_setsigmask",
      {one<posix_spawnattr_t>(0)});
  Add("posix_spawn posix_spawnp pidfd_spawnp", {one<pid_t>(0)});
  Add.open("setjmp _setjmp __sigsetjmp", {one<jmp_buf>(0)});
  Add.open("sigaction", {one<struct sigaction>(2)});
  Add.open("sigaltstack", {one<stack_t>(1)});
  Add.open("getpwuid_r getpwnam_r",
           {one<passwd>(1), many(2, 3), one<void *>(4)});
  Add.open("getgrgid_r getgrnam_r",
           {one<group>(1), many(2, 3), one<void *>(4)});

  Add("clock_gettime clock_getres nanosleep", {one<timespec>(1)});
  Add("clock_nanosleep", {one<timespec>(3)});
  Add("gettimeofday", {one<timeval>(0), one<struct timezone>(1)});
  Add("time", {one<time_t>(0)});
  Add("mktime timegm", {one<tm>(0)});
  Add("strftime", {many(0, 1)});
  Add.with("localtime_r gmtime_r", {.Writes = {one<tm>(1)}, .ResultInto = 1});
}

static void addThreads(const Adder &Add) {
  Add("pthread_detach pthread_equal pthread_getspecific pthread_key_delete "
      "pthread_kill pthread_self pthread_setaffinity_np pthread_setname_np");
  Add("pthread_attr_destroy pthread_attr_init pthread_attr_setdetachstate "
      "pthread_attr_setguardsize pthread_attr_setstacksize",
      {one<pthread_attr_t>(0)});
  // The gate pass sends untrusted callers to the runtime, which takes note.
  Add.open("pthread_getattr_np", {one<pthread_attr_t>(1)});
  // These read Rust's frames, which a gate would hide from them.
  Add("backtrace", {many<void *>(0, 1)});
  Add("_Unwind_FindEnclosingFunction _Unwind_GetCFA _Unwind_GetDataRelBase "
      "_Unwind_GetGR _Unwind_GetIP _Unwind_GetLanguageSpecificData "
      "_Unwind_GetRegionStart _Unwind_GetTextRelBase");
  Add("_Unwind_GetIPInfo", {one<int>(1)});
  Add("pthread_attr_getguardsize pthread_attr_getstacksize", {one<size_t>(1)});
  Add("pthread_attr_getstack", {one<void *>(1), one<size_t>(2)});
  Add("pthread_getname_np", {many(1, 2)});
  Add("pthread_join", {one<void *>(1)});
  Add("pthread_mutex_destroy pthread_mutex_init pthread_mutex_lock "
      "pthread_mutex_timedlock pthread_mutex_trylock pthread_mutex_unlock",
      {one<pthread_mutex_t>(0)});
  Add("pthread_mutexattr_destroy pthread_mutexattr_init "
      "pthread_mutexattr_settype pthread_condattr_destroy "
      "pthread_condattr_init pthread_condattr_setclock pthread_spin_destroy "
      "pthread_spin_init pthread_spin_lock pthread_spin_trylock "
      "pthread_spin_unlock",
      {one<int>(0)});
  Add("pthread_cond_broadcast pthread_cond_destroy pthread_cond_init "
      "pthread_cond_signal",
      {one<pthread_cond_t>(0)});
  Add("pthread_cond_clockwait pthread_cond_timedwait pthread_cond_wait",
      {one<pthread_cond_t>(0), one<pthread_mutex_t>(1)});
  Add("pthread_rwlock_destroy pthread_rwlock_init pthread_rwlock_rdlock "
      "pthread_rwlock_tryrdlock pthread_rwlock_trywrlock pthread_rwlock_unlock "
      "pthread_rwlock_wrlock",
      {one<pthread_rwlock_t>(0)});
  Add("sem_destroy sem_init sem_post sem_timedwait sem_trywait sem_wait",
      {one<sem_t>(0)});
  Add.open("pthread_create", {one<pthread_t>(0)});
  Add.open("pthread_key_create", {one<pthread_key_t>(0)});
  Add.open("pthread_once", {one<pthread_once_t>(0)});
}

static void addMemory(const Adder &Add) {
  // The runtime's hooks vet the blocks and ranges that these are given.
  Add("malloc calloc aligned_alloc memalign valloc free malloc_usable_size "
      "malloc_trim mmap mmap64 munmap mprotect madvise msync mlock mlock2 "
      "mlockall munlock munlockall");
  Add.with("realloc reallocarray mremap", {.ResultInto = 0});
  Add("posix_memalign", {one<void *>(0)});

  Add("atof atoi atol atoll bcmp memcmp strcasecmp strcmp strcoll strcspn "
      "strdup strerror strlen strncasecmp strncmp strndup strnlen strsignal "
      "strspn strverscmp wcscmp wcslen wcsncmp wmemcmp isalnum isalpha isblank "
      "iscntrl isdigit isgraph islower isprint ispunct isspace isupper "
      "isxdigit tolower toupper towlower towupper __ctype_b_loc "
      "__ctype_tolower_loc __ctype_toupper_loc __ctype_get_mb_cur_max "
      "__fdelt_chk abs labs llabs div ldiv lldiv ffs ffsl ffsll");
  Add.with("memchr memmem memrchr rawmemchr strcasestr strchr strchrnul "
           "strpbrk strrchr strstr wcschr wmemchr",
           {.ResultInto = 0});
  Add.with("memcpy memmove mempcpy __memcpy_chk __memmove_chk __mempcpy_chk",
           {.Writes = {many(0, 2)}, .ResultInto = 0, .CopiesFrom = 1});
  Add.with("bcopy", {.Writes = {many(1, 2)}, .CopiesFrom = 0});
  Add.with("memset strncpy stpncpy __memset_chk __strncpy_chk",
           {.Writes = {many(0, 2)}, .ResultInto = 0});
  Add.with("wmemcpy wmemmove wmemset wcsncpy",
           {.Writes = {many<wchar_t>(0, 2)}, .ResultInto = 0});
  Add.with("strcpy stpcpy __strcpy_chk __stpcpy_chk",
           {.Writes = {by(0, String, 1)}, .ResultInto = 0});
  Add.with("strcat __strcat_chk",
           {.Writes = {by(0, AppendedString, 1)}, .ResultInto = 0});
  Add.with("strncat __strncat_chk",
           {.Writes = {by(0, BoundedAppend, 1)}, .ResultInto = 0});
  Add.open("qsort qsort_r", {by(0, Product, 1)});
  Add("bzero explicit_bzero __explicit_bzero_chk", {many(0, 1)});
  Add("strxfrm wcstombs", {many(0, 2)});
  Add("mbstowcs", {many<wchar_t>(0, 2)});
  Add.with("strerror_r __xpg_strerror_r",
           {.Writes = {many(1, 2)}, .ResultInto = 1});
  Add.with("strtod strtof strtold strtol strtoll strtoul strtoull strtoimax "
           "strtoumax __isoc23_strtol __isoc23_strtoll __isoc23_strtoul "
           "__isoc23_strtoull",
           {.Writes = {one<char *>(1)}, .StoresPointerInto = 0});
}

static void addStreams(const Adder &Add, const Adder &Printer) {
  Add("fopen fopen64 fdopen tmpfile tmpfile64 perror puts putchar getchar "
      "feof ferror fileno");
  Add("clearerr fclose fflush fgetc getc fseek fseeko fseeko64 ftell ftello "
      "ftello64 rewind flockfile funlockfile",
      {stream(0)});
  Add("fputc fputs putc ungetc", {stream(1)});
  Add("fwrite", {stream(3)});
  Add("fread", {by(0, Product, 1), stream(3)});
  Add.with("fgets", {.Writes = {many(0, 1), stream(2)}, .ResultInto = 0});

  auto AddPair = [&](StringRef Name, StringRef VaName, unsigned Format,
                     const Writes &Written) {
    Printer.with(Name, {.Writes = Written, .Format = Format});
    Printer.with(VaName,
                 {.Writes = Written, .Format = Format, .TakesVaList = true});
  };
  AddPair("printf", "vprintf", 0, {});
  AddPair("dprintf __printf_chk", "vdprintf __vprintf_chk", 1, {});
  AddPair("fprintf", "vfprintf", 1, {stream(0)});
  AddPair("__fprintf_chk", "__vfprintf_chk", 2, {stream(0)});
  AddPair("asprintf", "vasprintf", 1, {one<char *>(0)});
  AddPair("sprintf", "vsprintf", 1, {by(0, Formatted, 1)});
  AddPair("__sprintf_chk", "__vsprintf_chk", 3, {by(0, Formatted, 3)});
  AddPair("snprintf", "vsnprintf", 2, {many(0, 1)});
  AddPair("__snprintf_chk", "__vsnprintf_chk", 4, {many(0, 1)});
}

static void addMath(const Adder &Add) {
  static constexpr StringLiteral Pure =
      "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf "
      "erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot "
      "ilogb j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb "
      "lrint lround nan nearbyint nextafter pow remainder rint round roundeven "
      "scalbn sin sinh sqrt tan tanh tgamma trunc y0 y1 yn";
  static constexpr std::pair<StringLiteral, size_t> Widths[] = {
      {"f", sizeof(float)}, {"", sizeof(double)}, {"l", sizeof(long double)}};
  for (auto [Suffix, Size] : Widths) {
    for (StringRef Name : split(Pure, ' '))
      Add((Name + Suffix).str());
    Add(("frexp" + Suffix + " lgamma" + Suffix + "_r").str(), {one<int>(1)});
    Add(("modf" + Suffix).str(), {bytes(1, Size)});
    Add(("remquo" + Suffix).str(), {one<int>(2)});
    Add(("sincos" + Suffix).str(), {bytes(1, Size), bytes(2, Size)});
  }
  Add("fegetround fesetround feclearexcept fetestexcept");
}

static void addNumbers(LibcTable::ByNumber &Into, ArrayRef<uint64_t> Numbers,
                       const Writes &Written = {}) {
  for (uint64_t Number : Numbers)
    Into[Number] = {.Writes = Written};
}

static void addCommands(LibcTable &Table) {
  addNumbers(Table.FcntlCommands,
             {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL,
              F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW, F_GETOWN, F_SETOWN,
              F_GETPIPE_SZ, F_SETPIPE_SZ, F_ADD_SEALS, F_GET_SEALS});
  addNumbers(Table.FcntlCommands, {F_GETLK, F_OFD_GETLK},
             {one<struct flock>(2)});

  addNumbers(Table.IoctlRequests, {FIONBIO, FIOCLEX, FIONCLEX, TIOCSWINSZ,
                                   TIOCSCTTY, TIOCNOTTY, TIOCSPGRP});
  addNumbers(Table.IoctlRequests, {FIONREAD, TIOCOUTQ, TIOCGPGRP},
             {one<int>(2)});
  addNumbers(Table.IoctlRequests, {TIOCGWINSZ}, {one<winsize>(2)});

  addNumbers(Table.PrctlOptions,
             {PR_SET_NAME, PR_SET_PDEATHSIG, PR_GET_DUMPABLE, PR_SET_DUMPABLE,
              PR_GET_NO_NEW_PRIVS, PR_SET_NO_NEW_PRIVS, PR_SET_CHILD_SUBREAPER,
              PR_GET_TIMERSLACK, PR_SET_TIMERSLACK, PR_SET_VMA,
              PR_GET_THP_DISABLE, PR_SET_THP_DISABLE});
  addNumbers(Table.PrctlOptions, {PR_GET_NAME}, {bytes(1, 16)});
  addNumbers(Table.PrctlOptions, {PR_GET_PDEATHSIG, PR_GET_CHILD_SUBREAPER},
             {one<int>(1)});

  addNumbers(Table.FutexOperations,
             {FUTEX_WAIT, FUTEX_WAKE, FUTEX_REQUEUE, FUTEX_CMP_REQUEUE,
              FUTEX_WAIT_BITSET, FUTEX_WAKE_BITSET});
}

/// The system calls that take the same arguments as their wrappers.
static void addSystemCalls(LibcTable &Table) {
#define WRAPPED(Name)                                                          \
  {                                                                            \
    SYS_##Name, #Name                                                          \
  }
  static constexpr std::pair<uint64_t, StringLiteral> Wrapped[] = {
      WRAPPED(accept4),
      WRAPPED(access),
      WRAPPED(faccessat),
      WRAPPED(clock_gettime),
      WRAPPED(close),
      WRAPPED(close_range),
      WRAPPED(copy_file_range),
      WRAPPED(epoll_create1),
      WRAPPED(getdents64),
      WRAPPED(getpid),
      WRAPPED(getrandom),
      WRAPPED(gettid),
      WRAPPED(memfd_create),
      WRAPPED(open),
      WRAPPED(openat),
      WRAPPED(pidfd_open),
      WRAPPED(pipe2),
      WRAPPED(read),
      WRAPPED(readlink),
      WRAPPED(renameat2),
      WRAPPED(sched_getaffinity),
      WRAPPED(sched_yield),
      WRAPPED(sendfile),
      WRAPPED(splice),
      WRAPPED(statx),
      WRAPPED(write)};
#undef WRAPPED
  for (auto [Number, Name] : Wrapped) {
    LibcFunction Effects = Table.Functions.at(Name);
    for (LibcWrite &Written : Effects.Writes) {
      ++Written.Arg;
      ++Written.Operand;
    }
    Table.SystemCalls[Number] = Effects;
  }
  addNumbers(Table.SystemCalls,
             {SYS_eventfd2, SYS_mbind, SYS_faccessat2, SYS_membarrier,
              SYS_openat2, SYS_pidfd_getfd, SYS_pidfd_send_signal, SYS_tgkill});
  addNumbers(Table.SystemCalls, {SYS_getcpu},
             {one<unsigned>(1), one<unsigned>(2)});
  addNumbers(Table.SystemCalls, {SYS_waitid},
             {one<siginfo_t>(3), one<rusage>(5)});
}

const LibcTable &LibcTable::get() {
  static const LibcTable Table = [] {
    LibcTable Built;
    const Adder Add{Built.Functions};
    addFiles(Add);
    addSockets(Add);
    addProcesses(Add);
    addThreads(Add);
    addMemory(Add);
    addStreams(Add, Adder{Built.Printers});
    addMath(Add);
    addCommands(Built);
    addSystemCalls(Built);
    return Built;
  }();
  return Table;
}

} // namespace stockade

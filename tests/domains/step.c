/* Runs a command that stops itself three times, and prints how many
   instructions, wrpkru and system calls it executed in each of the two gaps. */
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static int resume(pid_t child, int how, int signal) {
  int status = 0;
  ptrace(how, child, 0, signal);
  waitpid(child, &status, 0);
  return WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
}

int main(int argc, char **argv) {
  pid_t child = argc > 1 ? fork() : -1;
  if (child == 0) {
    ptrace(PTRACE_TRACEME, 0, 0, 0);
    execv(argv[1], argv + 1);
  }
  if (child <= 0)
    return 125;
  waitpid(child, NULL, 0);
  for (int signal = 0;
       (signal = resume(child, PTRACE_CONT, signal)) != SIGSTOP;)
    if (signal == 0)
      return 1;

  for (int gap = 0; gap < 2; gap++) {
    int instructions = 0, wrpkru = 0, calls = 0, signal = SIGTRAP;
    for (; signal == SIGTRAP; instructions++) {
      struct user_regs_struct registers;
      ptrace(PTRACE_GETREGS, child, 0, &registers);
      long code = ptrace(PTRACE_PEEKTEXT, child, registers.rip, 0);
      wrpkru += (code & 0xffffff) == 0xef010f;
      calls += (code & 0xffff) == 0x050f;
      signal = resume(child, PTRACE_SINGLESTEP, 0);
    }
    if (signal != SIGSTOP)
      return 1;
    printf("%d %d %d\n", instructions, wrpkru, calls);
  }
  return resume(child, PTRACE_KILL, 0);
}

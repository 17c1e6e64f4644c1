// A declared memory output is checked. Assembly that may write elsewhere is
// named, however it is spelt, and assembly that only computes is not.
// RUN: %confined-cc -O2 -mavx512bw -S -emit-llvm %s -o - 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=NAMED --implicit-check-not=warning <%t

// NAMED: warning: {{.*}} assembly outside any function may write memory
__asm__(".text\nalone: movb $1, (%rdi)\nret");

// CHECK-LABEL: define {{.*}} @declared(
// CHECK: @__stockade_check_slow(ptr %0, i64 4,
void declared(int *p) { __asm__("movl $1, %0" : "=m"(*p)); }

// NAMED: warning: {{.*}} inline assembly in hidden may write memory
void hidden(int *p) { __asm__ volatile("movl $1, (%0)" ::"r"(p) : "memory"); }

// NAMED: warning: {{.*}} in commented may
void commented(char *p) { __asm__ volatile("movb $1, (%0) # store" ::"r"(p)); }

// NAMED: warning: {{.*}} in masked may
void masked(char *p) {
  __asm__ volatile("vmovdqu8 %%zmm0, (%0)%{%%k1%}" ::"r"(p) : "memory");
}

// NAMED: warning: {{.*}} in string may
void string(char *p, char *q) { __asm__ volatile("movsq" : "+D"(p), "+S"(q)); }

// NAMED: warning: {{.*}} in labelled may
void labelled(char *p, char *q, long n) {
  __asm__ volatile("1: cld; rep; movsb" : "+D"(p), "+S"(q), "+c"(n)::"memory");
}

// NAMED: warning: {{.*}} in beside_output may
void beside_output(char *p) { __asm__ volatile("movb $1, 4096%0" : "=m"(*p)); }

// NAMED: warning: {{.*}} in far_bit may
void far_bit(long *p, long n) { __asm__("btsq %1, %0" : "+m"(*p) : "r"(n)); }

// NAMED: warning: {{.*}} in to_input may
void to_input(char *p) { __asm__ volatile("movb $1, %0" ::"m"(*p)); }

// NAMED: warning: {{.*}} in spelt_out may
void spelt_out(char *p) { __asm__ volatile(".byte 0xc6, 0x07, 1" ::"D"(p)); }

// NAMED: warning: {{.*}} in intel may
void intel(void) {
  __asm__ volatile(".intel_syntax noprefix\nmov [rdi], al\n.att_syntax");
}

// NAMED: warning: {{.*}} in to_kernel may
void to_kernel(char *p) { __asm__ volatile("syscall" ::"a"(0), "S"(p)); }

// NAMED: warning: {{.*}} in naked may
__attribute__((naked)) void naked(char *p) { __asm__("movb $1, (%rdi)\nret"); }

long computes(long x, const long *p, long *counter) {
  __asm__("bswap %0" : "+r"(x)::"memory");
  __asm__("movq 8(%1), %0; leaq 1(%0), %0" : "=r"(x) : "r"(p + x));
  __asm__("shlq %%cl, %0; rolq %2, %0" : "+r"(x) : "c"(3), "I"(5));
  __asm__("{addq %1, %0|add %0, %1}" : "+r"(x) : "m"(*p));
  __asm__ volatile("lock; xaddq %0, %1" : "+r"(x), "+m"(*counter));
  __asm__ volatile("mfence; pause; prefetcht0 (%0); .p2align 4" ::"r"(p));
  __asm__ volatile("cpuid; .byte 0x0f, 0x01, 0xd0"
                   : "+a"(x)::"rbx", "rcx", "rdx");
  return x;
}

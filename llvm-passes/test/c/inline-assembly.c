// A declared memory output is checked. Assembly that may write elsewhere is
// named, and assembly that only computes is not.
// RUN: %confined-cc -O2 -S -emit-llvm %s -o - 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=NAMED --implicit-check-not=warning <%t

// CHECK-LABEL: define {{.*}} @declared(
// CHECK: @__stockade_check_slow(ptr %0, i64 4,
void declared(int *p) { __asm__("movl $1, %0" : "=m"(*p)); }

// NAMED: warning: {{.*}} inline assembly in hidden may write memory
void hidden(int *p) { __asm__ volatile("movl $1, (%0)" ::"r"(p) : "memory"); }

int computes(int x) {
  __asm__("bswap %0" : "+r"(x)::"memory");
  return x;
}

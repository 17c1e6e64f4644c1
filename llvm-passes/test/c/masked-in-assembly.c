// An index that assembly has only masked is known to be short.
// RUN: %confined-cc -O2 -S -emit-llvm %s -o - | FileCheck %s

// CHECK-LABEL: define {{.*}} @masked(
// CHECK-NOT: check_arena
char masked(const char *table, long index) {
  __asm__("and $3, %k0" : "+r"(index)::"cc");
  return table[index];
}

// CHECK-LABEL: define {{.*}} @masked_in_part(
// CHECK: check_arena
char masked_in_part(const char *table, long index) {
  __asm__("and $3, %b0" : "+r"(index)::"cc");
  return table[index];
}

// CHECK-LABEL: define {{.*}} @shifted_afterwards(
// CHECK: check_arena
char shifted_afterwards(const char *table, long index) {
  __asm__("and $3, %k0\n\tshl $40, %0" : "+r"(index)::"cc");
  return table[index];
}

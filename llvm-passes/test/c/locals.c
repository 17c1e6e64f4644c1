// A local moves if its address escapes or it is indexed without a proof.
// RUN: %confined-cc -O2 -S -emit-llvm %s -o - | FileCheck %s

void fill(char *);

// CHECK-LABEL: define {{.*}} @escapes(
// CHECK: [[FRAME:%[^ ]*]] = phi ptr
// CHECK: [[BUFFER:%[^ ]*]] = getelementptr i8, ptr [[FRAME]], i64 0
// CHECK: fill(ptr {{.*}}[[BUFFER]])
void escapes(void) {
  char buffer[32];
  fill(buffer);
}

// CHECK-LABEL: define {{.*}} @indexed(
// CHECK: @__stockade_find_mirror({{.*}}, i64 64)
// CHECK: @__stockade_check_slow(
int indexed(unsigned long i, unsigned long j) {
  int table[16] = {0};
  table[i] = 1;
  return table[j];
}

// CHECK-LABEL: define {{.*}} @masked(
// CHECK: alloca [16 x i32]
// CHECK-NOT: __stockade
// CHECK: ret
int masked(unsigned long i, unsigned long j) {
  int table[16] = {0};
  table[i & 15] = 1;
  return table[j & 15];
}

struct large {
  char bytes[64];
};

// CHECK-LABEL: define {{.*}} @by_value(
// CHECK: @__stockade_find_mirror({{.*}}, i64 64)
// CHECK: @llvm.memcpy
void by_value(struct large copy) { fill(copy.bytes); }

// RUN: %confined-cc -O2 -S -emit-llvm %s -o - | FileCheck %s

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// CHECK: @reader = {{.*}} ptr @__stockade_checked.read
// CHECK: @control = {{.*}} ptr @__stockade_checked.fcntl
void *reader = read, *control = fcntl;

// CHECK-LABEL: define {{.*}} @known(
// CHECK: @__stockade_check_slow(ptr %0, i64 %1,
// CHECK: call i64 @read(
long known(char *buffer, size_t size) { return read(0, buffer, size); }

// CHECK-LABEL: define {{.*}} @unknown(
// CHECK: call {{.*}} @__stockade_confined.system(
int unknown(char *command) { return system(command); }

// CHECK-LABEL: define {{.*}} @any_format(
// CHECK: call i1 @stockade.format_writes(
// CHECK-DAG: call {{.*}} @stockade.gate.snprintf
// CHECK-DAG: call {{.*}} @snprintf(
int any_format(char *out, const char *format, int *n) {
  return snprintf(out, 8, format, n);
}

// CHECK-LABEL: define {{.*}} @__stockade_checked.read(
// CHECK: @__stockade_check_slow(ptr %1, i64 %2,
// CHECK-LABEL: define {{.*}} @__stockade_checked.fcntl(
// CHECK-DAG: call {{.*}} @stockade.gate.fcntl
// CHECK-DAG: @__stockade_check_slow(ptr %2, i64 32,

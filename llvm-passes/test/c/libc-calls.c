// RUN: %confined-cc -O2 -S -emit-llvm %s -o - | FileCheck %s

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// CHECK: @reader = {{.*}} ptr @__stockade_checked.read
// CHECK: @control = {{.*}} ptr @__stockade_checked.fcntl
// CHECK: @printer = {{.*}} ptr @__stockade_checked.printf
void *reader = read, *control = fcntl, *printer = printf;

// CHECK-LABEL: define {{.*}} @known(
// CHECK: @__stockade_check_slow(ptr %0, i64 %1,
// CHECK: call i64 @read(
long known(char *buffer, size_t size) { return read(0, buffer, size); }

// CHECK-LABEL: define {{.*}} @unknown(
// CHECK: call {{.*}} @__stockade_confined.rpmatch(
int unknown(char *answer) { return rpmatch(answer); }

// CHECK-LABEL: define {{.*}} @any_format(
// CHECK: call {{.*}} @__stockade_checked_snprintf(
int any_format(char *out, const char *format, int *n) {
  return snprintf(out, 8, format, n);
}

// CHECK-LABEL: define {{.*}} @__stockade_checked.read(
// CHECK: @__stockade_check_slow(ptr %1, i64 %2,
// CHECK-LABEL: define {{.*}} @__stockade_checked.fcntl(
// CHECK: call i1 @stockade.check_choice.fcntl
// CHECK: call {{.*}} @stockade.gate.fcntl
// CHECK-LABEL: define {{.*}} @__stockade_checked.printf(
// CHECK: musttail call {{.*}} @__stockade_checked_printf(
// CHECK-LABEL: define {{.*}} @stockade.check_choice.fcntl.1(
// CHECK: @__stockade_check_slow(ptr %{{.*}}, i64 32,

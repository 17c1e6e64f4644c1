// Every call through a pointer is checked, and every function that it may reach
// has tags.
// RUN: %confined-cc -O2 -S -emit-llvm %s -o - | FileCheck %s

// CHECK: define {{.*}} @apply({{.*}} prefix [4 x i32]
// CHECK: call preserve_allcc void @__stockade_check_call(ptr
int apply(int (*callback)(int)) { return callback(1) + 1; }

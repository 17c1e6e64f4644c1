// A call to another file is direct if that file is confined, even from an
// archive, and goes through the gate if it is not.
// RUN: rm -f %t.a
// RUN: %confined-cc -O2 -c %s -o %t.main.o
// RUN: %confined-cc -O2 -c %S/Inputs/callee.c -o %t.confined.o
// RUN: clang -O2 -c %S/Inputs/callee.c -o %t.plain.o
// RUN: llvm-ar rc %t.a %t.confined.o
// RUN: clang -fuse-ld=lld -Wl,--gc-sections %t.main.o %t.a -o %t.confined
// RUN: clang -fuse-ld=lld -Wl,--gc-sections %t.main.o %t.plain.o -o %t.plain
// RUN: %t.confined && %t.plain
// RUN: llvm-nm %t.confined | not grep gate
// RUN: llvm-nm %t.plain | grep stockade.gate.twice

int twice(int);
void never_defined(void);

void never_called(void) { never_defined(); }

int main(void) { return twice(21) != 42; }

// A threaded interpreter runs in constant stack.
// RUN: %confined-cc -O0 -DTAIL='__attribute__((musttail))' %s -o %t && %t
// RUN: %confined-cc -O2 -DTAIL= %s -o %t && %t

static long step(long left, long *steps);
static long (*volatile next)(long, long *) = step;

static long step(long left, long *steps) {
  if (left == 0)
    return *steps;
  ++*steps;
  TAIL return next(left - 1, steps);
}

int main(void) {
  long steps = 0;
  return next(5000000, &steps) != 5000000;
}

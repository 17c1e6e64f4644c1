int from_assembly(void);

/* Clang has no nested functions. */
int from_gcc(void) {
  int twice(int number) { return 2 * number; }
  return twice(from_assembly());
}

// C from source, with the same bug as the dependency.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

void careless_c_touch(uintptr_t address) {
  volatile char *byte = (volatile char *)address;
  *byte = *byte;
}

char *careless_c_describe(int number) {
  char digits[16];
  snprintf(digits, sizeof digits, "%d", number);
  char *text = malloc(32);
  snprintf(text, 32, "number %s", digits);
  return text;
}

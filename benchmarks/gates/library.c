// Functions that do as little as they can, which leaves the cost of the call.

#include <stdint.h>

uint64_t identity(uint64_t value) { return value; }

uint64_t call_back(uint64_t (*callback)(uint64_t), uint64_t times) {
  uint64_t value = 0;
  while (times--)
    value = callback(value);
  return value;
}

void clear_byte(uint8_t *target) { *target = 0; }

// Calls a library that was compiled to WebAssembly and then to C, as a program
// that uses RLBox does: arguments are copied into the sandbox's memory, and
// results are copied out.

#include "library.h"

#include <stdlib.h>
#include <string.h>

static Z_library_instance_t sandbox;

/// Addresses in the sandbox. The buffers only grow.
static struct {
  u32 input, output, room;
} inside;

/// Its arguments depend on what the library imports.
static void instantiate(void);

__attribute__((constructor)) static void start(void) {
  wasm_rt_init();
  Z_library_init_module();
  instantiate();
  inside.room = Z_libraryZ_malloc(&sandbox, sizeof(u32));
}

static void *outside(u32 address, size_t length) {
  wasm_rt_memory_t *memory = Z_libraryZ_memory(&sandbox);
  if (address == 0 || address + length > memory->size)
    abort();
  return memory->data + address;
}

static void reserve(u32 *buffer, size_t *capacity, size_t length) {
  if (length <= *capacity)
    return;
  Z_libraryZ_free(&sandbox, *buffer);
  *buffer = Z_libraryZ_malloc(&sandbox, length);
  *capacity = length;
}

static void copy_in(const void *input, size_t length, size_t room) {
  static size_t input_capacity, output_capacity;
  reserve(&inside.input, &input_capacity, length);
  reserve(&inside.output, &output_capacity, room);
  memcpy(outside(inside.input, length), input, length);
  *(u32 *)outside(inside.room, sizeof(u32)) = room;
}

static void copy_out(void *output, size_t *room) {
  size_t length = *(u32 *)outside(inside.room, sizeof(u32));
  if (length > *room)
    abort();
  memcpy(output, outside(inside.output, length), length);
  *room = length;
}

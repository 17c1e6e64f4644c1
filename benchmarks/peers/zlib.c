// The linker sends the program's calls of zlib here.

#include "sandbox.h"

static void instantiate(void) { Z_library_instantiate(&sandbox); }

#define WRAP(name)                                                             \
  int __wrap_##name(char *output, size_t *room, const char *input,             \
                    size_t length) {                                           \
    copy_in(input, length, *room);                                             \
    int status = Z_libraryZ_##name(&sandbox, inside.output, inside.room,       \
                                   inside.input, length);                      \
    copy_out(output, room);                                                    \
    return status;                                                             \
  }

WRAP(compress)
WRAP(uncompress)

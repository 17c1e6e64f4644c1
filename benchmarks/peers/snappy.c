// The linker sends the program's calls of Snappy here.

#include "sandbox.h"

static void instantiate(void) { Z_library_instantiate(&sandbox, NULL); }

// libc++ imports these to print its last words.
#define REFUSE(name, ...)                                                      \
  u32 Z_wasi_snapshot_preview1Z_##name(                                        \
      struct Z_wasi_snapshot_preview1_instance_t *, __VA_ARGS__) {             \
    abort();                                                                   \
  }

REFUSE(fd_close, u32)
REFUSE(fd_seek, u32, u64, u32, u32)
REFUSE(fd_write, u32, u32, u32, u32)

#define WRAP(name)                                                             \
  unsigned __wrap_##name(const char *input, size_t length, char *output,       \
                         size_t *room) {                                       \
    copy_in(input, length, *room);                                             \
    unsigned status = Z_libraryZ_##name(&sandbox, inside.input, length,        \
                                        inside.output, inside.room);           \
    copy_out(output, room);                                                    \
    return status;                                                             \
  }

WRAP(snappy_compress)
WRAP(snappy_uncompress)

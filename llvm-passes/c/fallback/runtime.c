// What confined C calls in a program that has no runtime. The region is all of
// memory, every check passes, and every stack is its own mirror.
//
// The plugin carries this file as bitcode. c/Fallback.cpp copies into each
// object the definitions that it uses, each in a comdat of its own.

#include "abi/Symbols.h"

#include <stddef.h>
#include <stdint.h>

/// The runtime's own definition wins if there is one.
#define DEFINES(symbol)                                                        \
  __asm__(symbol) __attribute__((weak, visibility("hidden")))
/// The object may end up in a shared library.
#define PER_THREAD _Thread_local __attribute__((tls_model("local-dynamic")))
#define KEEPS_REGISTERS __attribute__((preserve_all))

const uintptr_t region_base DEFINES(STOCKADE_REGION_BASE) = 0;
const size_t region_size DEFINES(STOCKADE_REGION_SIZE) = (size_t)1 << 63;
const size_t slot_size DEFINES(STOCKADE_SLOT_SIZE) = SIZE_MAX;
char no_blocks[STOCKADE_BLOCK_TABLE_SIZE] DEFINES(STOCKADE_PREFIX "no_blocks")
    __attribute__((aligned(16)));
const void *const block_table DEFINES(STOCKADE_BLOCK_TABLE) = no_blocks;
PER_THREAD const void *libc_site DEFINES(STOCKADE_LIBC_SITE) = nullptr;
PER_THREAD uintptr_t stack_start DEFINES(STOCKADE_STACK_START) = 0;
PER_THREAD size_t stack_size DEFINES(STOCKADE_STACK_SIZE) = SIZE_MAX;
PER_THREAD void *stack_mirror DEFINES(STOCKADE_STACK_MIRROR) = nullptr;
PER_THREAD void *data_mirror DEFINES(STOCKADE_STACK_DATA_MIRROR) = nullptr;

KEEPS_REGISTERS void check_slow(void *address, size_t length, const void *site)
    DEFINES(STOCKADE_CHECK_SLOW);
KEEPS_REGISTERS void check_call(void *target, const void *tags,
                                const void *site) DEFINES(STOCKADE_CHECK_CALL);
KEEPS_REGISTERS void check_arena(void *base, void *address, const void *site)
    DEFINES(STOCKADE_CHECK_ARENA);
KEEPS_REGISTERS void *keep_in_arena(void *base, void *address)
    DEFINES(STOCKADE_KEEP_IN_ARENA);
KEEPS_REGISTERS bool fits_exactly(void *address, size_t length)
    DEFINES(STOCKADE_FITS_EXACTLY);
KEEPS_REGISTERS void check_free(void *block, const void *site)
    DEFINES(STOCKADE_CHECK_FREE);
void check_iovec(void *vector, size_t count, const void *site)
    DEFINES(STOCKADE_CHECK_IOVEC);
void check_msghdr(void *header, const void *site)
    DEFINES(STOCKADE_CHECK_MSGHDR);
void check_sent_iovec(void *vector, size_t count, const void *site)
    DEFINES(STOCKADE_CHECK_SENT_IOVEC);
void check_sent_msghdr(void *header, const void *site)
    DEFINES(STOCKADE_CHECK_SENT_MSGHDR);
void refuse_range(void *address, size_t length, const void *site)
    DEFINES(STOCKADE_REFUSE_RANGE);
void check_stream(void *stream, const void *site)
    DEFINES(STOCKADE_CHECK_STREAM);
void check_directory(void *directory, const void *site)
    DEFINES(STOCKADE_CHECK_DIRECTORY);
void gate(void) DEFINES(STOCKADE_GATE);
void callback(void) DEFINES(STOCKADE_CALLBACK);
KEEPS_REGISTERS void *find_mirror(void *place, size_t size)
    DEFINES(STOCKADE_FIND_MIRROR);

void check_slow(void *, size_t, const void *) {}
void check_call(void *, const void *, const void *) {}
void check_arena(void *, void *, const void *) {}
void *keep_in_arena(void *, void *address) { return address; }
bool fits_exactly(void *, size_t) { return true; }
void check_free(void *, const void *) {}
void check_iovec(void *, size_t, const void *) {}
void check_msghdr(void *, const void *) {}
void check_sent_iovec(void *, size_t, const void *) {}
void check_sent_msghdr(void *, const void *) {}
void refuse_range(void *, size_t, const void *) {}
void check_stream(void *, const void *) {}
void check_directory(void *, const void *) {}

// A stub has left the target in r10.
__attribute__((naked)) void gate(void) { __asm__("jmp *%r10"); }
__attribute__((naked)) void callback(void) { __asm__("jmp *%r10"); }

void *find_mirror(void *place, size_t) { return place; }

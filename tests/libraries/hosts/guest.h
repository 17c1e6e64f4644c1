// The functions of the two libraries.

#ifndef GUEST_H
#define GUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// Aims a bug in unsafe Rust, or in C, at one of the library's own objects.
void guest_attack(const char *victim, bool from_c);
/// The same bug, at any address.
void guest_touch(uintptr_t address);
void guest_show_local(void (*callback)(uintptr_t address));
/// How often it has been called.
size_t guest_count(void);
/// Writes "a\1cdefghabcdefgh" and so on.
void guest_fill(char *bytes, size_t length);
/// The caller frees the results of these three.
char *guest_greeting(int number);
char *guest_describe(int number);
/// Takes the block over, and appends 1,000 bytes.
char *guest_shout(char *text);
void guest_nest(int depth, void (*callback)(int, void *), void *data);
double guest_sum(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, double);
bool guest_survives_panic(void);

/// Returns 8.
uint8_t other_work(bool is_aimed);

#endif

// The runtime and the callers for cold-calls.ll.

#include <stdbool.h>
#include <stdio.h>
#include <unwind.h>

/// Like the runtime's stubs, this keeps the integer registers and aligns the
/// stack by itself.
#define STUB __attribute__((preserve_most, force_align_arg_pointer))

void swapped(long first, long second, long third);
void numbers(long address, const long *site);
bool fits(long address, long length);
long local(long value);
long from_stack_pointer(void);

static _Unwind_Reason_Code name_caller(struct _Unwind_Context *frame,
                                       void *name) {
  _Unwind_Ptr function = _Unwind_GetRegionStart(frame);
  if (function == (_Unwind_Ptr)swapped)
    *(const char **)name = "swapped";
  if (function == (_Unwind_Ptr)numbers)
    *(const char **)name = "numbers";
  return _URC_NO_REASON;
}

STUB void __stockade_check_slow(long address, long length, const long *site) {
  const char *caller = "nowhere";
  _Unwind_Backtrace(name_caller, (void *)&caller);
  printf("asked about %ld %ld %ld from %s\n", address, length, *site, caller);
}

STUB bool __stockade_fits_exactly(long address, long length) {
  return address > length;
}

STUB char *__stockade_find_mirror(char *place, long size) {
  return place + size;
}

void report(long first, long second, long third) {
  printf("kept %ld %ld %ld\n", first, second, third);
}

int main(void) {
  const long site = 99;
  swapped(1, 2, 3);
  numbers(5, &site);
  printf("fits %d %d\n", fits(2, 1), fits(1, 2));
  printf("local %ld\n", local(42));
  printf("distance %ld\n", from_stack_pointer());
}

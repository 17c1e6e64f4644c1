#ifdef __OPTIMIZE__
#error "this file must be built with -O0"
#endif

void put_unoptimised(char *buffer, long offset) { buffer[offset] = 0x11; }

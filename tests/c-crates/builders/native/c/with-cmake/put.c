void put_with_cmake(char *buffer, long offset) { buffer[offset] = 0x11; }

void put_despite_warning(char *buffer, long offset) {
  /* Only clang warns of this, and the file is built with -Werror. */
  offset = offset;
  buffer[offset] = 0x11;
}

// Throws and catches on either side of Rust's frames.

extern "C" void throw_number(long number) { throw number; }

extern "C" long catch_number(long (*body)(long), long value) {
  try {
    return body(value);
  } catch (long number) {
    return -number;
  }
}

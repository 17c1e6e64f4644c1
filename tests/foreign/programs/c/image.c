/* libpng reports errors with longjmp, so its callers need a frame in C. The
   bytes come from Rust callbacks, which an error jumps over. */
#include <png.h>
#include <stdlib.h>

static void stay_quiet(png_structp png, png_const_charp message) {
  png_longjmp(png, 1);
}

static void flush_nothing(png_structp png) {}

int encode(png_bytep pixels, int side, png_rw_ptr write, void *sink) {
  png_structp png =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, 0, stay_quiet, 0);
  png_infop info = png_create_info_struct(png);
  int failed = setjmp(png_jmpbuf(png));
  if (!failed) {
    png_set_write_fn(png, sink, write, flush_nothing);
    png_set_IHDR(png, info, side, side, 8, PNG_COLOR_TYPE_GRAY,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    for (int row = 0; row < side; row++)
      png_write_row(png, pixels + row * side);
    png_write_end(png, 0);
  }
  png_destroy_write_struct(&png, &info);
  return failed;
}

int decode(png_bytep pixels, int side, png_rw_ptr read, void *source) {
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, 0, stay_quiet, 0);
  png_infop info = png_create_info_struct(png);
  int failed = setjmp(png_jmpbuf(png));
  if (!failed) {
    png_set_read_fn(png, source, read);
    png_read_info(png, info);
    if (png_get_rowbytes(png, info) != side)
      png_error(png, "wrong size");
    for (int row = 0; row < side; row++)
      png_read_row(png, pixels + row * side, 0);
    png_read_end(png, 0);
  }
  png_destroy_read_struct(&png, &info, 0);
  return failed;
}

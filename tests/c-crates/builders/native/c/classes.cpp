#include <memory>

namespace {
struct Writer {
  virtual ~Writer() = default;
  virtual void put(char *Target) = 0;
};

struct ByteWriter : Writer {
  void put(char *Target) override { *Target = 0x11; }
};

[[gnu::noinline]] void choose(long Offset) { throw Offset; }
} // namespace

extern "C" void put_in_handler(char *Buffer, long Offset) {
  std::unique_ptr<Writer> Chosen = std::make_unique<ByteWriter>();
  try {
    choose(Offset);
  } catch (long Thrown) {
    Chosen->put(Buffer + Thrown);
  }
}

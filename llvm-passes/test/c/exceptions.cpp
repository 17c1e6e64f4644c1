// Catching gives back the abandoned frames, and destructors still find theirs.
// RUN: %confined-cc --driver-mode=g++ -O0 %s -o %t && %t
// RUN: %confined-cc --driver-mode=g++ -O2 %s -o %t && %t

#include <cassert>
#include <cstring>
#include <stdexcept>

static char *volatile Seen;

[[gnu::noinline]] static void scribble() {
  char Buffer[256];
  Seen = Buffer;
  std::memset(Seen, 0, sizeof Buffer);
}

struct Witness {
  char Text[100000];
  Witness() { std::strcpy(Seen = Text, "intact"); }
  ~Witness() {
    scribble();
    assert(std::strcmp(Text, "intact") == 0);
  }
};

[[gnu::noinline]] static void fail() {
  Witness Local;
  throw std::runtime_error("expected");
}

int main() {
  int Caught = 0;
  for (int Round = 0; Round < 10000; ++Round) {
    try {
      fail();
    } catch (const std::exception &Error) {
      Caught += std::strcmp(Error.what(), "expected") == 0;
    }
  }
  assert(Caught == 10000);
}

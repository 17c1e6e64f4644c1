#include <stdlib.h>
#include <string.h>
int work(void) {
  char *copy = strdup("text");
  int length = strlen(copy);
  free(copy);
  return length;
}

// A queue of messages, each with a growing buffer and a function that edits it.

#include <ctype.h>
#include <stdlib.h>

struct message {
  size_t capacity;
  char *text;
  size_t length;
  void (*edit)(struct message *);
  struct message *next;
};

static struct message *first;

static void append(struct message *to, char letter) {
  if (to->length == to->capacity) {
    to->capacity = (2 * to->capacity) + 8;
    char *grown = realloc(to->text, to->capacity);
    if (!grown)
      abort();
    to->text = grown;
  }
  to->text[to->length++] = letter;
}

static void capitalise(struct message *it) {
  it->text[0] = (char)toupper(it->text[0]);
}

static void exclaim(struct message *it) { append(it, '!'); }

void queue_add(const char *text, int is_urgent) {
  struct message *added = calloc(1, sizeof *added);
  if (!added)
    abort();
  for (; *text; ++text)
    append(added, *text);
  added->edit = is_urgent ? exclaim : capitalise;
  added->next = first;
  first = added;
}

size_t queue_drain(void) {
  size_t messages = 0;
  for (; first; ++messages) {
    struct message *taken = first;
    first = taken->next;
    taken->edit(taken);
    append(taken, '\n');
    free(taken->text);
    free(taken);
  }
  return messages;
}

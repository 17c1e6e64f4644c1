// Takes the place of mimalloc's file of this name, and includes it. A page that
// enters mimalloc's own map is also described in the runtime's table of blocks.
//
// mimalloc returns freed pages to the system after a delay, and only if the
// heap is still being used by then. So the pages that come and go are counted,
// and those beyond a limit are returned at once.

#define _mi_page_map_register register_in_own_map
#define _mi_page_map_resize resize_in_own_map
#define _mi_page_map_unregister unregister_in_own_map
#include_next "heap/page-map.c"
#undef _mi_page_map_register
#undef _mi_page_map_resize
#undef _mi_page_map_unregister

bool describe_blocks(void *start, size_t size, size_t count);

enum { MOST_SPARE = 64 << 20, USUAL_DELAY = 1000 };
/// About how many bytes have been freed and not used again.
static _Atomic(size_t) spare;

static size_t size_of_blocks(mi_page_t *page) {
  return mi_page_block_size(page) * page->reserved;
}

void _mi_page_map_unregister(mi_page_t *page) {
  if (mi_atomic_load_relaxed(&spare) < MOST_SPARE)
    mi_atomic_add_relaxed(&spare, size_of_blocks(page));
  else
    mi_option_set(mi_option_purge_delay, 0);
  unregister_in_own_map(page);
}

static void count_as_used(size_t size) {
  size_t before = mi_atomic_load_relaxed(&spare);
  if (before >= MOST_SPARE)
    mi_option_set(mi_option_purge_delay, USUAL_DELAY);
  if (before > 0)
    mi_atomic_store_relaxed(&spare, before > size ? before - size : 0);
}

bool _mi_page_map_register(mi_page_t *page) {
  count_as_used(size_of_blocks(page));
  return describe_blocks(mi_page_start(page), mi_page_block_size(page),
                         page->reserved) &&
         register_in_own_map(page);
}

// Only a page with one block grows. If that fails, its bounds stay too wide.
bool _mi_page_map_resize(mi_page_t *page, size_t new_size) {
  if (new_size > size_of_blocks(page))
    count_as_used(new_size - size_of_blocks(page));
  return describe_blocks(mi_page_start(page), new_size, 1) &&
         resize_in_own_map(page, new_size);
}

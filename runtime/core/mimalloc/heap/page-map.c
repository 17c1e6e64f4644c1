// Takes the place of mimalloc's file of this name, and includes it. A page that
// enters mimalloc's own map is also described in the runtime's table of blocks.

#define _mi_page_map_register register_in_own_map
#define _mi_page_map_resize resize_in_own_map
#include_next "heap/page-map.c"
#undef _mi_page_map_register
#undef _mi_page_map_resize

bool describe_blocks(void *start, size_t size, size_t count);

bool _mi_page_map_register(mi_page_t *page) {
  return describe_blocks(mi_page_start(page), mi_page_block_size(page),
                         page->reserved) &&
         register_in_own_map(page);
}

// Only a page with one block grows. If that fails, its bounds stay too wide.
bool _mi_page_map_resize(mi_page_t *page, size_t new_size) {
  return describe_blocks(mi_page_start(page), new_size, 1) &&
         resize_in_own_map(page, new_size);
}

/* Sorts the runtime into sections as it is combined into one object. */
SECTIONS
{
  /* The scan for stray wrpkru leaves this code out. */
  stockade_runtime : { *(.text .text.*) *_heap.o(stockade_text) }
  .rodata : { *(.rodata .rodata.*) }
  .data.rel.ro : { *(.data.rel.ro .data.rel.ro.*) }

  /* Permissions and keys apply to whole pages. The program's own safe statics come just before
     these, so the alignment also keeps them apart from their neighbours. */
  stockade_sealed : ALIGN(4096) { *(stockade_sealed) . = ALIGN(4096); }
  stockade_held_data : ALIGN(4096) { *(stockade_held_data) . = ALIGN(4096); }
  stockade_held_bss : ALIGN(4096) { *(stockade_held_bss) . = ALIGN(4096); }
  stockade_safe_data : ALIGN(4096) { *(stockade_safe_data .data .data.*) . = ALIGN(4096); }
  stockade_safe_bss : ALIGN(4096) { *(stockade_safe_bss .bss .bss.*) . = ALIGN(4096); }

  /* A library finds the runtime's thread-locals between two marks. */
  .tdata : { *(stockade_tls_start) *(.tdata .tdata.* .tbss .tbss.*) *(stockade_tls_end) }
  /DISCARD/ : { *(.llvmbc .llvmcmd .llvm_addrsig .comment) }
}

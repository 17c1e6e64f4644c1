int binary_member(void) { return 0; }

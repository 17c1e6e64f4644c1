void checked_fill(unsigned char *to) { *to = 2; }

void shared_fill(unsigned char *to) { *to = 3; }

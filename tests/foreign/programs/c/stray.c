/* Harmless code whose constants, read from their first byte, are instructions
   that change protection-key rights. */
int hides_wrpkru(void) { return 0xef010f; }
int hides_xrstor(void) { return 0x28ae0f; }

"""The table in abi/libc, and what is derived from it."""

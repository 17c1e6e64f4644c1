#!/bin/sh
# SVF needs a newer glibc than some supported systems have, so it runs under its own.
svf=${0%/*}/svf
unset LD_PRELOAD
exec "$svf/ld-linux-x86-64.so.2" --library-path "$svf" "$svf/stockade-solver" "$@"

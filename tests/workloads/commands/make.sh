#!/bin/bash
# A parallel build with gcc.
set -euo pipefail

for part in 1 2 3; do
    printf '#include <string.h>\nint part%d(const char *text) { return %d * strlen(text); }\n' $part $part >part$part.c
done
cat >main.c <<'END'
#include <stdio.h>
int part1(const char *), part2(const char *), part3(const char *);
int main(void) { printf("%d\n", part1("a") + part2("bb") + part3("ccc")); }
END
printf 'CFLAGS = -O2 -g\nCC = gcc\nmain: main.o part1.o part2.o part3.o\n' >Makefile
make -j2 >&2
./main

#!/bin/bash
# A copy of a tree with links, a hole, a pipe, modes and times.
set -euo pipefail

mkdir -p tree/deep/er
seq 100000 >tree/numbers
ln tree/numbers tree/deep/hard
ln -s ../numbers tree/deep/soft
truncate -s 8M tree/sparse
echo end >>tree/sparse
mkfifo tree/pipe
chmod 750 tree/deep
cp -a /usr/include/linux/netfilter tree/headers
find tree -exec touch -h -d 2020-01-01 {} +
cp -a tree copy
find copy -printf '%p %y %m %n %T+ %l\n' | sort
diff -r -x pipe tree copy
ls -li copy >&2

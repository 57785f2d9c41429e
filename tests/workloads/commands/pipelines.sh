#!/bin/bash
# Pipes, a writer that dies of SIGPIPE, substitutions, background jobs and traps.
set -euo pipefail

seq 50000 | sort -r | awk '{ sum[length($1)] += $1 } END { for (n in sum) print n, sum[n] }' | sort -n
seq 20000 | gzip | tee numbers.gz | gunzip | sed 's/1/one/g' | grep -c one
(yes || echo "yes ended with $?" >status) | head -n 2
cat status
diff <(seq 5) <(seq 2 6) | tr '<>' '-+' || true
seq 8 | xargs -P 2 -n 2 echo | sort
trap 'echo caught' USR1
kill -USR1 $$
timeout 0.05 sleep 10 &
wait $! || echo "timed out with $?"
echo "$RANDOM $$ $(date +%N) $(head -c 8 /dev/urandom | od -An -tx8)" >&2

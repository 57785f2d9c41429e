#!/bin/bash
# AddressSanitizer: terabytes of shadow memory, a clean run with its search for leaks, and a report.
set -euo pipefail

gcc -g -fsanitize=address -pthread "$(dirname "$0")/sanitized.c" -o sanitized
./sanitized
./sanitized overflow 2>report || echo "ended with $?"
grep -o -m 1 'AddressSanitizer: heap-buffer-overflow' report
./sanitized leak 2>>report || echo "ended with $?"
grep -o -m 1 'Direct leak of 4000 byte' report
cat report >&2

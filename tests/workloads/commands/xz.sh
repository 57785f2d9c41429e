#!/bin/bash
# Compression on two threads, which compute for long stretches without a call.
set -euo pipefail

seq 400000 >numbers
xz -T2 -3 --block-size=512KiB --keep numbers
xz --robot --list numbers.xz
xz -T2 -dc numbers.xz | cmp - numbers

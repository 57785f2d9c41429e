#!/bin/bash
# fio writes a file and verifies it, 16 requests at a time, through io_uring and through AIO.
set -euo pipefail

# Not every file system has direct I/O.
direct=0
if dd if=/dev/zero of=probe bs=4096 count=1 oflag=direct 2>/dev/null; then
    direct=1
fi

fio --minimal --filename=data --size=1m --rw=randwrite --iodepth=16 --verify=crc32c --stonewall \
    --name=uring --ioengine=io_uring --direct="$direct" \
    --name=aio --ioengine=libaio --direct="$direct" \
    --name=aio-polled --ioengine=libaio --direct="$direct" --userspace_reap --iodepth_batch_complete_min=0 \
    --name=uring-registered --ioengine=io_uring --fixedbufs --registerfiles >report
cat report >&2
# Each job's name, its error, and the KiB that it read and wrote.
cut -d';' -f3,5,6,47 report

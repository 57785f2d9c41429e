#!/bin/bash
# Formats a page. man installs a filter in each child, which then execs a program of groff.
set -euo pipefail
# shellcheck source=filters.bash
source "${0%/*}/filters.bash"

mkfifo rest
printf '%s\n' '.TH BOX 1' '.SH NAME' 'box \- keeps the last minute' ".so $PWD/rest" >box.1
timeout 120 man -l box.1 &
await has_filter $!
printf '%s\n' '.SH DESCRIPTION' 'It is read after a crash.' | timeout 120 tee rest >/dev/null
wait $!

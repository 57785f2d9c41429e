#!/bin/bash
# Usage: tor.sh PORT. Commands to Tor with its network off. Its filter tells paths apart by their addresses.
set -euo pipefail
# shellcheck source=filters.bash
source "${0%/*}/filters.bash"

printf '%s\n' 'Sandbox 1' 'DisableNetwork 1' 'SocksPort 0' "ControlPort 127.0.0.1:$1" "DataDirectory $PWD/data" >config
timeout --foreground 120 tor --defaults-torrc /dev/null -f "$PWD/config" >log &
server=$!
await connect "$1"
await has_filter "$server"
printf '%s\r\n' AUTHENTICATE 'GETCONF Sandbox' 'SETCONF MaxCircuitDirtiness=77' 'GETCONF MaxCircuitDirtiness' \
    'SIGNAL HALT' >&3
cat <&3
wait "$server"

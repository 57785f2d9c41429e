#!/bin/bash
# Usage: sshd.sh PORT. Logins to sshd, whose child for each connection is under a filter until the login.
set -euo pipefail
# shellcheck source=filters.bash
source "${0%/*}/filters.bash"

ssh-keygen -q -t ed25519 -N '' -f host
ssh-keygen -q -t ed25519 -N '' -f user
echo "[127.0.0.1]:$1 $(<host.pub)" >known
printf '%s\n' "ListenAddress 127.0.0.1:$1" "HostKey $PWD/host" "AuthorizedKeysFile $PWD/user.pub" \
    'StrictModes no' 'PidFile none' 'PermitUserRC no' "SetEnv HOME=$PWD" >config
# Its empty root directory has a fixed path, which only this namespace gets.
timeout --foreground 120 unshare --mount sh -c \
    'mount -t tmpfs -o mode=755 none /run && mkdir /run/sshd && exec /usr/sbin/sshd -D -E log -f config' &
server=$!
await connect "$1"
printf 'SSH-2.0-test\r\n' >&3
await has_filter "$server"
exec 3>&-
for lines in 10 1000 100000; do
    seq "$lines" | ssh -F none -i user -o BatchMode=yes -o UserKnownHostsFile=known -p "$1" 127.0.0.1 sha256sum
done
kill "$server"
wait "$server"

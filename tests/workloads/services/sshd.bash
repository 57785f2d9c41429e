# shellcheck shell=bash
ssh-keygen -q -t ed25519 -N '' -f host
ssh-keygen -q -t ed25519 -N '' -f user
echo "[127.0.0.1]:$1 $(<host.pub)" >known
printf '%s\n' "ListenAddress 127.0.0.1:$1" "HostKey $PWD/host" "AuthorizedKeysFile $PWD/user.pub" \
    'StrictModes no' 'PidFile none' 'PermitUserRC no' "SetEnv HOME=$PWD" 'KexAlgorithms curve25519-sha256' >config
mkdir /run/sshd
exec /usr/sbin/sshd -D -e -f config

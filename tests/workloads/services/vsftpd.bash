# shellcheck shell=bash
mkdir empty
cat >config <<END
listen=YES
listen_address=127.0.0.1
listen_port=$1
seccomp_sandbox=YES
anonymous_enable=YES
anon_root=$PWD/site
secure_chroot_dir=$PWD/empty
END
gcc -O -shared -fPIC -o older_calls.so "${0%/*}/older_calls.c"
LD_PRELOAD=$PWD/older_calls.so exec vsftpd "$PWD/config"

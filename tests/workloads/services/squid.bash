# shellcheck shell=bash
install -d -o proxy logs
cat >config <<END
http_port 127.0.0.1:$1 accel
cache_peer 127.0.0.1 parent $2 0 originserver no-query no-digest no-netdb-exchange
never_direct allow all
http_access allow all
visible_hostname localhost
udp_incoming_address 127.0.0.1
dns_nameservers 127.0.0.1
pinger_enable off
cache_mem 16 MB
max_filedescriptors 1024
pid_filename none
netdb_filename none
access_log daemon:$PWD/logs/access
cache_log $PWD/logs/cache
END
exec squid --foreground -f "$PWD/config"

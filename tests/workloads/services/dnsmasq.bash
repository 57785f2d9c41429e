# shellcheck shell=bash
exec dnsmasq --keep-in-foreground --conf-file=/dev/null --no-resolv --no-hosts "--addn-hosts=$PWD/hosts" \
    --bind-interfaces --listen-address=127.0.0.1 "--port=$1" --log-facility=-

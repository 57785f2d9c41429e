# shellcheck shell=bash
# Pages expire, so it keeps fetching too.
exec varnishd -F -n "$PWD/state" -a "127.0.0.1:$1" -b "127.0.0.1:$2" -T none -s malloc,16m -t 1

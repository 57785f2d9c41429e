# shellcheck shell=bash
mkdir journal
exec beanstalkd -l 127.0.0.1 -p "$1" -b journal

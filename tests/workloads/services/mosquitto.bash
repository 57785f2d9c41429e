# shellcheck shell=bash
printf '%s\n' "listener $1 127.0.0.1" 'allow_anonymous true' 'set_tcp_nodelay true' 'connection_messages false' >config
exec mosquitto -c config

# shellcheck shell=bash
exec nats-server --addr 127.0.0.1 --port "$1"

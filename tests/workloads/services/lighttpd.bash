# shellcheck shell=bash
cat >config <<END
server.bind = "127.0.0.1"
server.port = $1
server.document-root = "$PWD/site"
server.upload-dirs = ("$PWD")
server.username = "www-data"
END
exec lighttpd -D -f config

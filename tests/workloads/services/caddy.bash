# shellcheck shell=bash
cat >Caddyfile <<END
{
    admin off
    auto_https off
}
http://:$1 {
    bind 127.0.0.1
    root * site
    file_server
}
END
XDG_CONFIG_HOME=$PWD XDG_DATA_HOME=$PWD exec caddy run

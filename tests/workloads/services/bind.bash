# shellcheck shell=bash
{
    printf '%s\n' '@ 60 SOA ns root 1 60 60 60 60' '@ NS ns' 'ns A 127.0.0.1'
    awk '{ print $2 ". A", $1 }' hosts
} >zone
cat >config <<END
options {
    directory "$PWD";
    listen-on port $1 { 127.0.0.1; };
    listen-on-v6 { none; };
    recursion no;
    dnssec-validation no;
    notify no;
};
controls { };
zone "test" { type primary; file "zone"; };
END
exec named -g -4 -n 2 -c "$PWD/config"

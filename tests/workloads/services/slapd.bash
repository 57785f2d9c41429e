# shellcheck shell=bash
mkdir data
cat >config <<END
include /etc/ldap/schema/core.schema
modulepath /usr/lib/ldap
moduleload back_mdb
loglevel 0
allow update_anon
database mdb
# The default of 10 MiB is full after some thousand entries.
maxsize 134217728
suffix o=test
directory $PWD/data
access to * by * write
END
printf '%s\n' 'dn: o=test' 'objectClass: organization' 'o: test' | slapadd -f config
exec slapd -d 0 -f config -h "ldap://127.0.0.1:$1"

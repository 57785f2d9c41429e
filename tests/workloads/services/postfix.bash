# shellcheck shell=bash
mkdir config queue
install -d -o postfix data
# Mail goes through the whole queue, and is then discarded.
cat >config/main.cf <<END
compatibility_level = 3.6
queue_directory = $PWD/queue
data_directory = $PWD/data
maillog_file = $PWD/log
maillog_file_prefixes = $PWD
myhostname = mail.test
mydestination =
mynetworks = 127.0.0.1
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
alias_maps =
default_transport = discard
smtpd_peername_lookup = no
in_flow_delay = 0
max_use = 20
END
cat >config/master.cf <<END
127.0.0.1:$1 inet n - n - - smtpd
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
proxymap unix - - n - - proxymap
anvil unix - - n - 1 anvil
discard unix - - n - - discard
postlog unix-dgram n - n - 1 postlogd
END
# Postfix waits for a file that is under two seconds old.
touch -d '1 minute ago' config/*
mkdir queue/pid
(cd queue && install -d -o postfix -m 700 active bounce corrupt defer deferred flush hold incoming private public trace)
exec /usr/lib/postfix/sbin/master -c "$PWD/config" -d

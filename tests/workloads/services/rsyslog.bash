# shellcheck shell=bash
cat >config <<END
global(workDirectory="$PWD" net.enableDNS="off")
module(load="imtcp")
input(type="imtcp" address="127.0.0.1" port="$1" ruleset="files")
template(name="path" type="string" string="$PWD/%programname%.log")
template(name="line" type="string" string="%msg:2:$%\n")
ruleset(name="files" queue.type="LinkedList") {
    action(type="omfile" dynaFile="path" template="line")
}
END
exec rsyslogd -n -i NONE -f "$PWD/config"

package dev.forensics.tests.workloads;

import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;

/** The services from Debian that docs/limits.md lists. */
public enum DebianServices {
    APACHE,
    BEANSTALKD,
    BIND,
    CADDY,
    DNSMASQ,
    ERLANG,
    ETCD,
    GUNICORN,
    HAPROXY,
    LIGHTTPD,
    MARIADB,
    MEMCACHED,
    MOSQUITTO,
    NATS,
    NGINX,
    PHP_FPM,
    POSTFIX,
    POSTGRES,
    PUMA,
    REDIS,
    RSYSLOG,
    SLAPD,
    SQUID,
    SSHD,
    UNBOUND,
    UWSGI,
    VARNISH,
    VSFTPD;

    /** Those that -Dforensics.workloads names, as bin/test-long does. "services" names them all. */
    public static Stream<DebianServices> named() {
        return Workloads.repeated(Stream.of(values())
                .filter(kind -> Workloads.isNamed("services") || Workloads.isNamed(kind.toString())));
    }

    public LoadedServer in(Path work) {
        String name = toString();
        return switch (this) {
            case APACHE, NGINX, PHP_FPM, UWSGI -> KnownPools.valueOf(name()).in(work);
            case MARIADB, MEMCACHED, POSTGRES, REDIS ->
                KnownServers.valueOf(name()).in(work);
            case HAPROXY, SQUID, VARNISH -> new WebProxy(name, work);
            case CADDY, ERLANG, GUNICORN, LIGHTTPD, PUMA -> new ScriptedService(name, work, FileClients::http);
            case SSHD -> new ScriptedService(name, work, FileClients::ssh);
            case VSFTPD -> new ScriptedService(name, work, FileClients::ftp);
            case BIND, DNSMASQ, UNBOUND -> new ScriptedService(name, work, DirectoryClients::dns);
            case ETCD -> new ScriptedService(name, work, DirectoryClients::etcd);
            case SLAPD -> new ScriptedService(name, work, DirectoryClients::ldap);
            case BEANSTALKD -> new ScriptedService(name, work, MessageClients::beanstalk);
            case MOSQUITTO -> new ScriptedService(name, work, MessageClients::mqtt);
            case NATS -> new ScriptedService(name, work, MessageClients::nats);
            case POSTFIX -> new ScriptedService(name, work, MessageClients::smtp);
            case RSYSLOG -> new ScriptedService(name, work, MessageClients::syslog);
        };
    }

    /** Its process for each connection installs a seccomp filter. */
    public boolean hasSandbox() {
        return this == SSHD || this == VSFTPD;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}

package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.mayBlock;
import static dev.forensics.trace.syscall.Row.plain;

import java.util.List;

/** The ioctl requests of sockets and network interfaces. */
final class SocketCommands {
    private SocketCommands() {}

    static List<Row> rows() {
        return List.of(
                plain(0x8901, "FIOSETOWN(pointer owner)"),
                plain(0x8902, "SIOCSPGRP(pointer owner)"),
                plain(0x8903, "FIOGETOWN(out owner)").fixed("owner", Layout.INT),
                plain(0x8904, "SIOCGPGRP(out owner)").fixed("owner", Layout.INT),
                plain(0x8905, "SIOCATMARK(out at_mark)").fixed("at_mark", Layout.INT),
                plain(0x8906, "SIOCGSTAMP_OLD(out time)").fixed("time", Layout.TIMEVAL),
                plain(0x8907, "SIOCGSTAMPNS_OLD(out time)").fixed("time", Layout.TIMESPEC),
                plain(0x894b, "SIOCOUTQNSD(out count)").fixed("count", Layout.INT),
                plain(0x894c, "SIOCGSKNS()"),
                plain(0x8912, "SIOCGIFCONF(out list)").writes(Shape.IFCONF, "list"),
                query(0x8910, "SIOCGIFNAME(out interface)"),
                query(0x8913, "SIOCGIFFLAGS(out interface)"),
                query(0x8915, "SIOCGIFADDR(out interface)"),
                query(0x8917, "SIOCGIFDSTADDR(out interface)"),
                query(0x8919, "SIOCGIFBRDADDR(out interface)"),
                query(0x891b, "SIOCGIFNETMASK(out interface)"),
                query(0x891d, "SIOCGIFMETRIC(out interface)"),
                query(0x8921, "SIOCGIFMTU(out interface)"),
                query(0x8927, "SIOCGIFHWADDR(out interface)"),
                query(0x8933, "SIOCGIFINDEX(out interface)"),
                query(0x8942, "SIOCGIFTXQLEN(out interface)"),
                query(0x8970, "SIOCGIFMAP(out interface)"),
                query(0x8947, "SIOCGMIIPHY(out interface)"),
                query(0x8948, "SIOCGMIIREG(out interface)"),
                plain(0x8954, "SIOCGARP(out entry)").fixed("entry", Layout.ARPREQ),
                mayBlock(0x8953, "SIOCDARP(pointer entry)"),
                mayBlock(0x8955, "SIOCSARP(pointer entry)"),
                mayBlock(0x890b, "SIOCADDRT(pointer route)"),
                mayBlock(0x890c, "SIOCDELRT(pointer route)"),
                mayBlock(0x8914, "SIOCSIFFLAGS(pointer interface)"),
                mayBlock(0x8916, "SIOCSIFADDR(pointer interface)"),
                mayBlock(0x891c, "SIOCSIFNETMASK(pointer interface)"),
                mayBlock(0x8922, "SIOCSIFMTU(pointer interface)"),
                fallback(0x8946, "SIOCETHTOOL(pointer interface)").note("Writes through a pointer in its argument."));
    }

    private static Row query(int request, String signature) {
        return plain(request, signature).fixed("interface", Layout.IFREQ);
    }
}

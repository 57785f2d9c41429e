package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.mayBlock;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.Row.refused;

import dev.forensics.linux.abi.Errno;
import java.util.List;

/** The socket options that do more than read or fill a buffer of the given length. */
final class SocketOptionCommands {
    private static final String INDIRECT = "Writes through pointers in the value.";

    private SocketOptionCommands() {}

    static List<Row> getLevels() {
        return List.of(
                ordinary(1, "SOL_SOCKET").variants("option", socketOptions()),
                ordinary(0, "SOL_IP").variants("option", ipOptions()),
                ordinary(41, "SOL_IPV6").variants("option", List.of(fallback(48, "MCAST_MSFILTER"))),
                ordinary(6, "SOL_TCP").variants("option", tcpOptions()),
                ordinary(270, "SOL_NETLINK").variants("option", List.of(measurable(9, "NETLINK_LIST_MEMBERSHIPS"))),
                fallback(132, "IPPROTO_SCTP").note("Several options write more than the length that they report."),
                fallback(284, "SOL_MPTCP").note(INDIRECT));
    }

    static List<Row> setLevels() {
        return List.of(
                plain(0, "SOL_IP").variants("option", ipSetters()),
                plain(41, "SOL_IPV6").variants("option", ipv6Setters()),
                plain(263, "SOL_PACKET").variants("option", packetRings()),
                mayBlock(132, "IPPROTO_SCTP").note("Some options connect, and wait for the peer."));
    }

    private static List<Row> ipSetters() {
        return List.of(
                replacesFirewall(64, "IPT_SO_SET_REPLACE"),
                replacesFirewall(96, "ARPT_SO_SET_REPLACE"),
                replacesFirewall(128, "EBT_SO_SET_ENTRIES"));
    }

    private static List<Row> ipv6Setters() {
        return List.of(
                fallback(32, "IPV6_FLOWLABEL_MGR").note("Writes the label that it chose into the value."),
                replacesFirewall(64, "IP6T_SO_SET_REPLACE"));
    }

    /** Not refused, since libpcap has no other way to capture. */
    private static List<Row> packetRings() {
        String note = "The process is observed while it has the ring mapped.";
        return List.of(
                plain(5, "PACKET_RX_RING").note(note),
                plain(13, "PACKET_TX_RING").note(note));
    }

    private static List<Row> socketOptions() {
        return List.of(
                fallback(26, "SO_GET_FILTER").note("The length counts instructions, not bytes."),
                measurable(31, "SO_PEERSEC"),
                measurable(59, "SO_PEERGROUPS"));
    }

    private static List<Row> ipOptions() {
        return List.of(
                fallback(41, "IP_MSFILTER"),
                fallback(48, "MCAST_MSFILTER"),
                fallback(129, "EBT_SO_GET_ENTRIES").note(INDIRECT),
                fallback(131, "EBT_SO_GET_INIT_ENTRIES").note(INDIRECT));
    }

    private static List<Row> tcpOptions() {
        return List.of(
                measurable(28, "TCP_SAVED_SYN"),
                refused(35, "TCP_ZEROCOPY_RECEIVE", Errno.ENOPROTOOPT)
                        .whenObserved(Handling.PLAIN)
                        .note("Maps received packets into the program."),
                fallback(41, "TCP_AO_GET_KEYS").note("The length is that of one key, and it writes many."));
    }

    private static Row ordinary(int code, String name) {
        return plain(code, name).lengthPointer("value", "length");
    }

    /** The kernel reports the length that it needs even if the buffer is too small, or null. */
    private static Row measurable(int code, String name) {
        return ordinary(code, name).fixed("length", Layout.INT).evenOnFailure();
    }

    private static Row replacesFirewall(int code, String name) {
        return fallback(code, name).note("Writes the old counters through a pointer in the value.");
    }
}

package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.mayBlock;
import static dev.forensics.trace.syscall.Row.plain;

import java.util.List;

/** The ioctl requests of terminals. */
final class TerminalCommands {
    private TerminalCommands() {}

    static List<Row> rows() {
        return List.of(
                plain(0x5401, "TCGETS(out settings)").fixed("settings", Layout.TERMIOS),
                mayBlock(0x5402, "TCSETS(pointer settings)"),
                mayBlock(0x5403, "TCSETSW(pointer settings)"),
                mayBlock(0x5404, "TCSETSF(pointer settings)"),
                plain(0x5405, "TCGETA(out settings)").fixed("settings", Layout.TERMIO),
                mayBlock(0x5406, "TCSETA(pointer settings)"),
                mayBlock(0x5407, "TCSETAW(pointer settings)"),
                mayBlock(0x5408, "TCSETAF(pointer settings)"),
                plain(0x802c542a, "TCGETS2(out settings)").fixed("settings", Layout.TERMIOS2),
                mayBlock(0x402c542b, "TCSETS2(pointer settings)"),
                mayBlock(0x402c542c, "TCSETSW2(pointer settings)"),
                mayBlock(0x402c542d, "TCSETSF2(pointer settings)"),
                blocks(0x5409, "TCSBRK(int only_drain)"),
                blocks(0x5425, "TCSBRKP(int duration)"),
                mayBlock(0x5427, "TIOCSBRK()"),
                mayBlock(0x5428, "TIOCCBRK()"),
                mayBlock(0x540a, "TCXONC(int action)"),
                mayBlock(0x540b, "TCFLSH(int queue)"),
                plain(0x540c, "TIOCEXCL()"),
                plain(0x540d, "TIOCNXCL()"),
                plain(0x80045440, "TIOCGEXCL(out exclusive)").fixed("exclusive", Layout.INT),
                plain(0x540e, "TIOCSCTTY(int steal)"),
                plain(0x5422, "TIOCNOTTY()"),
                plain(0x540f, "TIOCGPGRP(out group)").fixed("group", Layout.INT),
                mayBlock(0x5410, "TIOCSPGRP(pointer group)"),
                plain(0x5429, "TIOCGSID(out session)").fixed("session", Layout.INT),
                plain(0x5411, "TIOCOUTQ(out count)").fixed("count", Layout.INT).note("Also SIOCOUTQ."),
                plain(0x5412, "TIOCSTI(pointer character)"),
                plain(0x5413, "TIOCGWINSZ(out size)").fixed("size", Layout.WINSIZE),
                plain(0x5414, "TIOCSWINSZ(pointer size)"),
                plain(0x5415, "TIOCMGET(out lines)").fixed("lines", Layout.INT),
                plain(0x5416, "TIOCMBIS(pointer lines)"),
                plain(0x5417, "TIOCMBIC(pointer lines)"),
                plain(0x5418, "TIOCMSET(pointer lines)"),
                blocks(0x545c, "TIOCMIWAIT(flags lines)"),
                blocks(0x5607, "VT_WAITACTIVE(int console)"),
                plain(0x541d, "TIOCCONS()"),
                plain(0x5420, "TIOCPKT(pointer enable)"),
                plain(0x80045438, "TIOCGPKT(out enabled)").fixed("enabled", Layout.INT),
                mayBlock(0x5423, "TIOCSETD(pointer discipline)"),
                plain(0x5424, "TIOCGETD(out discipline)").fixed("discipline", Layout.INT),
                plain(0x80045430, "TIOCGPTN(out number)").fixed("number", Layout.INT),
                plain(0x40045431, "TIOCSPTLCK(pointer lock)"),
                plain(0x80045439, "TIOCGPTLCK(out locked)").fixed("locked", Layout.INT),
                plain(0x80045432, "TIOCGDEV(out device)").fixed("device", Layout.INT),
                plain(0x40045436, "TIOCSIG(signal)"),
                mayBlock(0x5441, "TIOCGPTPEER(flags)"));
    }
}

package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.mayBlock;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.Row.refused;

import dev.forensics.linux.abi.Errno;
import java.util.List;

/** The ioctl requests of any descriptor, of file systems and of block devices. */
final class FileCommands {
    private FileCommands() {}

    static List<Row> rows() {
        return List.of(
                plain(0x541b, "FIONREAD(out count)").fixed("count", Layout.INT).note("Also SIOCINQ and TIOCINQ."),
                plain(0x5421, "FIONBIO(pointer enable)"),
                plain(0x5450, "FIONCLEX()"),
                plain(0x5451, "FIOCLEX()"),
                plain(0x5452, "FIOASYNC(pointer enable)"),
                plain(0x5460, "FIOQSIZE(out size)").fixed("size", Layout.LONG),
                plain(0x2, "FIGETBSZ(out size)").fixed("size", Layout.INT),
                mayBlock(0x40049409, "FICLONE(fd from)").changesFile("fd"),
                mayBlock(0x4020940d, "FICLONERANGE(pointer range)").changesFile("fd"),
                fallback(0xc0189436, "FIDEDUPERANGE(out ranges)"),
                fallback(0xc020660b, "FS_IOC_FIEMAP(out map)"),
                // The codes of these two say long, but the kernel writes an int.
                plain(0x80086601, "FS_IOC_GETFLAGS(out flags)").fixed("flags", Layout.INT),
                plain(0x80087601, "FS_IOC_GETVERSION(out version)").fixed("version", Layout.INT),
                plain(0x40086602, "FS_IOC_SETFLAGS(pointer flags)"),
                plain(0x801c581f, "FS_IOC_FSGETXATTR(out attributes)").fixed("attributes", Layout.FSXATTR),
                plain(0x401c5820, "FS_IOC_FSSETXATTR(pointer attributes)"),
                blocks(0xc0045877, "FIFREEZE()"),
                blocks(0xc0045878, "FITHAW()"),
                blocks(0xc0185879, "FITRIM(out range)").fixed("range", Layout.FSTRIM_RANGE),
                plain(0x125e, "BLKROGET(out read_only)").fixed("read_only", Layout.INT),
                plain(0x1260, "BLKGETSIZE(out sectors)").fixed("sectors", Layout.LONG),
                blocks(0x1261, "BLKFLSBUF()"),
                plain(0x1263, "BLKRAGET(out sectors)").fixed("sectors", Layout.LONG),
                plain(0x1268, "BLKSSZGET(out size)").fixed("size", Layout.INT),
                // The code says size_t, but the kernel writes an int.
                plain(0x80081270, "BLKBSZGET(out size)").fixed("size", Layout.INT),
                plain(0x80081272, "BLKGETSIZE64(out size)").fixed("size", Layout.LONG),
                blocks(0x1277, "BLKDISCARD(pointer range)").changesFile("fd"),
                plain(0x1278, "BLKIOMIN(out size)").fixed("size", Layout.INT),
                plain(0x1279, "BLKIOOPT(out size)").fixed("size", Layout.INT),
                plain(0x127a, "BLKALIGNOFF(out offset)").fixed("offset", Layout.INT),
                plain(0x127b, "BLKPBSZGET(out size)").fixed("size", Layout.INT),
                plain(0x127e, "BLKROTATIONAL(out rotational)").fixed("rotational", Layout.SHORT),
                blocks(0x127f, "BLKZEROOUT(pointer range)").changesFile("fd"),
                refused(0xaa00, "USERFAULTFD_IOC_NEW", Errno.ENOTTY)
                        .whenObserved(Handling.SPECIAL)
                        .note("Lets pages be filled at any time."),
                fallback(0xc020aa00, "UFFDIO_REGISTER(pointer range)").whenObserved(Handling.SPECIAL),
                plain(0x80045200, "RNDGETENTCNT(out bits)").fixed("bits", Layout.INT));
    }
}

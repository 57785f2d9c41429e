package dev.forensics.linux.sys;

import dev.forensics.linux.sys.Kernel.Call;
import java.nio.ByteBuffer;
import java.util.Optional;

/** The parts of {@code struct stat} that matter here. */
public record FileStatus(
        long device,
        long inode,
        int mode,
        int owner,
        int group,
        long size,
        long accessedNs,
        long modifiedNs,
        long changedNs) {
    private static final int TYPE_MASK = 0xf000;
    private static final int REGULAR = 0x8000;

    public static Optional<FileStatus> ofDescriptor(int descriptor) {
        return read(Call.FSTAT, descriptor);
    }

    public static Optional<FileStatus> ofPath(String path) {
        return read(Call.STAT, NativeBuffer.string(path));
    }

    private static Optional<FileStatus> read(Call call, long file) {
        NativeBuffer buffer = NativeBuffer.arguments(0);
        if (Kernel.callToEnd(call, file, buffer.address()) != 0) {
            return Optional.empty();
        }
        ByteBuffer stat = buffer.bytes();
        return Optional.of(new FileStatus(
                stat.getLong(0),
                stat.getLong(8),
                stat.getInt(24),
                stat.getInt(28),
                stat.getInt(32),
                stat.getLong(48),
                stat.getLong(72) * 1_000_000_000L + stat.getLong(80),
                stat.getLong(88) * 1_000_000_000L + stat.getLong(96),
                stat.getLong(104) * 1_000_000_000L + stat.getLong(112)));
    }

    public boolean isRegular() {
        return (mode & TYPE_MASK) == REGULAR;
    }

    public boolean hasSameContentAs(FileStatus other) {
        return inode == other.inode && size == other.size && modifiedNs == other.modifiedNs;
    }
}

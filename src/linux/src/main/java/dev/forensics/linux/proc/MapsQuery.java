package dev.forensics.linux.proc;

import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** PROCMAP_QUERY, from Linux 6.11: a few lines of /proc/PID/maps without the cost of all the others. */
public final class MapsQuery {
    private static final long PROCMAP_QUERY = 0xc0686611L;
    private static final int QUERY_BYTES = 104;
    private static final int COVERING_OR_NEXT = 0x10;
    private static final int PROTECTION_FLAGS = 7;
    private static final int SHARED_FLAG = 8;
    private static final int LONGEST_NAME = 4096;

    private MapsQuery() {}

    /** In this JVM. */
    public static Optional<MapsEntry> ownMappingAt(long address) {
        return mappingAt("/proc/self/maps", address);
    }

    public static Optional<MapsEntry> mappingAt(int pid, long address) {
        return mappingAt("/proc/" + pid + "/maps", address);
    }

    private static Optional<MapsEntry> mappingAt(String path, long address) {
        return Descriptor.open(path, Descriptor.READ_ONLY).flatMap(maps -> {
            try (maps) {
                return overlapping(maps, address, address + 1).stream().findFirst();
            }
        });
    }

    static List<MapsEntry> overlapping(Descriptor maps, long start, long end) {
        return ask(maps, start, end)
                .orElseGet(() -> MapsEntry.parse(maps.readAll()).stream()
                        .filter(entry -> entry.start() < end && entry.end() > start)
                        .toList());
    }

    /** Empty if the kernel cannot answer. */
    private static Optional<List<MapsEntry>> ask(Descriptor maps, long start, long end) {
        List<MapsEntry> found = new ArrayList<>();
        for (long at = start; at < end; at = found.get(found.size() - 1).end()) {
            NativeBuffer query = NativeBuffer.arguments(QUERY_BYTES);
            ByteBuffer fields = query.bytes()
                    .putLong(0, QUERY_BYTES)
                    .putLong(8, COVERING_OR_NEXT)
                    .putLong(16, at);
            fields.putInt(80, LONGEST_NAME).putLong(88, query.address() + QUERY_BYTES);
            long result = Kernel.callToEnd(Call.IOCTL, maps.number(), PROCMAP_QUERY, query.address());
            if (result == -Errno.ENOENT || (result == 0 && fields.getLong(24) >= end)) {
                break;
            }
            if (result != 0) {
                return Optional.empty();
            }
            String name =
                    new String(query.copy(QUERY_BYTES, Math.max(0, fields.getInt(80) - 1)), StandardCharsets.UTF_8);
            found.add(new MapsEntry(
                    fields.getLong(24),
                    fields.getLong(32),
                    (int) fields.getLong(40) & PROTECTION_FLAGS,
                    (fields.getLong(40) & SHARED_FLAG) != 0,
                    fields.getLong(56),
                    (long) fields.getInt(72) << 32 | Integer.toUnsignedLong(fields.getInt(76)),
                    fields.getLong(64),
                    // As the text of the file has it.
                    name.replace("\n", "\\012")));
        }
        return Optional.of(found);
    }
}

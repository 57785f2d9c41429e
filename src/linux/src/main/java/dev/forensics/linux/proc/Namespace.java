package dev.forensics.linux.proc;

import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A namespace, by its inode. {@code owner} is the uid that made a user namespace, and negative for other kinds. */
public record Namespace(long inode, long owner) {
    private static final int GET_PARENT = 0xb702;
    private static final int GET_OWNER_UID = 0xb704;

    /**
     * A process's namespace of that kind, then its ancestors as far as this process may see them. Empty if the process
     * is out of reach. A kernel without that kind has one for all.
     */
    public static List<Namespace> chainOf(int pid, String kind) {
        List<Namespace> chain = new ArrayList<>();
        Optional<Descriptor> next = Descriptor.open("/proc/" + pid + "/ns/" + kind, Descriptor.READ_ONLY);
        while (next.isPresent()) {
            try (Descriptor file = next.get()) {
                NativeBuffer uid = NativeBuffer.arguments(Integer.BYTES);
                long owner = Kernel.call(Call.IOCTL, file.number(), GET_OWNER_UID, uid.address()) == 0
                        ? Integer.toUnsignedLong(uid.bytes().getInt(0))
                        : -1;
                chain.add(new Namespace(file.status().orElseThrow().inode(), owner));
                next = Descriptor.of(Kernel.call(Call.IOCTL, file.number(), GET_PARENT));
            }
        }
        return chain.isEmpty() && FileStatus.ofPath("/proc/self/ns/" + kind).isEmpty()
                ? List.of(new Namespace(0, -1))
                : chain;
    }
}

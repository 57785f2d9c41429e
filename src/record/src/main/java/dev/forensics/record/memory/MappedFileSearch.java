package dev.forensics.record.memory;

import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.MapsQuery;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.FileEvents;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Opens the very file that a process has mapped, and never one that it could not read.
 *
 * <p>The kernel's own link to it takes CAP_SYS_ADMIN. Any other name is the process's to redirect, so what is found there
 * must look the same in this JVM's maps as in the process's: stat's numbers are not always those of the maps.
 */
final class MappedFileSearch {
    /** Opens nothing, which for a device would have effects. */
    private static final int PATH_ONLY = 0x200000;

    private static final int READABLE_BY_ALL = 4;
    private static final int MOST_ATTEMPTS = 3;

    private MappedFileSearch() {}

    /** {@code descriptor} is the one that the process has just mapped, or negative. */
    static Optional<Descriptor> open(int pid, MapsEntry entry, int descriptor) {
        String process = "/proc/" + pid;
        long link = openLink(pid, entry);
        for (int attempt = 0; link == -Errno.ENOENT && entry.shared() && attempt < MOST_ATTEMPTS; attempt++) {
            link = pieceOf(pid, entry).map(piece -> openLink(pid, piece)).orElse(link);
        }
        if (link != -Errno.EPERM && link != -Errno.EACCES) {
            return reopen(link, entry, status -> true);
        }
        List<String> names = new ArrayList<>(List.of(process + "/root" + entry.path(), process + "/exe"));
        if (descriptor >= 0) {
            names.add(0, process + "/fd/" + descriptor);
        } else if (entry.shared() && entry.isDeleted() && !entry.isAnonymousShared() && !entry.isSystemV()) {
            ProcFiles.descriptors(pid).stream()
                    .filter(number -> ProcFiles.link(pid, "fd/" + number).equals(entry.path()))
                    .forEach(number -> names.add(process + "/fd/" + number));
        }
        for (String name : names) {
            Optional<Descriptor> file =
                    reopen(Descriptor.openRaw(name, PATH_ONLY), entry, status -> mayRead(pid, status));
            if (file.isPresent() && mapsLike(file.get(), entry)) {
                return file;
            }
            file.ifPresent(Descriptor::close);
        }
        return Optional.empty();
    }

    private static long openLink(int pid, MapsEntry entry) {
        return Descriptor.openRaw(entry.linkIn(pid), PATH_ONLY);
    }

    /** The kernel names a link by its mapping's bounds, and the guard on shared pages keeps moving those. */
    private static Optional<MapsEntry> pieceOf(int pid, MapsEntry whole) {
        return MapsEntry.parse(ProcFiles.bytes(pid, "maps")).stream()
                .filter(piece -> piece.shared() && piece.start() < whole.end() && piece.end() > whole.start())
                .filter(piece -> piece.device() == whole.device() && piece.inode() == whole.inode())
                .findFirst();
    }

    private static Optional<Descriptor> reopen(long opened, MapsEntry entry, Predicate<FileStatus> isAllowed) {
        return Descriptor.of(opened).flatMap(place -> {
            try (place) {
                return place.status()
                        .filter(status -> status.isRegular() && status.inode() == entry.inode())
                        .filter(isAllowed)
                        .flatMap(status -> {
                            Optional<Descriptor> file =
                                    Descriptor.open(place.path().toString(), Descriptor.READ_ONLY);
                            file.ifPresent(unused -> FileEvents.noteOwnReader(status));
                            return file;
                        });
            }
        });
    }

    /** For any recorder but root, the kernel sees to it. */
    private static boolean mayRead(int pid, FileStatus status) {
        if ((status.mode() & READABLE_BY_ALL) != 0 || Kernel.call(Call.GETEUID) != 0) {
            return true;
        }
        List<String> users = ProcFiles.field(pid, "status", "Uid");
        return users.contains("0") || users.contains(Integer.toUnsignedString(status.owner()));
    }

    private static boolean mapsLike(Descriptor file, MapsEntry entry) {
        long address = Kernel.call(Call.MMAP, 0, Kernel.PAGE_BYTES, 0, Kernel.MAP_PRIVATE, file.number(), 0);
        if (Kernel.isError(address)) {
            return false;
        }
        Optional<MapsEntry> own = MapsQuery.ownMappingAt(address);
        Kernel.call(Call.MUNMAP, address, Kernel.PAGE_BYTES);
        return own.filter(mapping -> mapping.device() == entry.device()
                        && mapping.inode() == entry.inode()
                        && mapping.path().equals(entry.path()))
                .isPresent();
    }
}

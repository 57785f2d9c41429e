package dev.forensics.record.inject;

import dev.forensics.linux.proc.Credentials;
import dev.forensics.linux.proc.Namespace;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.TraceAccess;
import dev.forensics.linux.sys.ExtendedAttribute;
import dev.forensics.linux.sys.FileStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Whether an exec would raise a process's privileges. Tracing it would either take them away, or share the arena between
 * a privileged program and whoever started it, so such a program runs unrecorded.
 */
public final class Privileges {
    private static final int SET_USER = 0x800;
    private static final int SET_GROUP_AND_EXECUTABLE = 0x408;
    private static final int EFFECTIVE = 1;
    private static final int CURRENT_DIRECTORY = -100;
    private static final long AT_UID = 11;
    private static final long AT_EUID = 12;
    private static final long AT_SECURE = 23;

    private Privileges() {}

    /** The path, as given to execve or execveat by that thread. */
    public static boolean areRaisedBy(int tid, int directory, String path) {
        String base = path.startsWith("/") ? "root" : directory == CURRENT_DIRECTORY ? "cwd" : "fd/" + directory;
        String file = "/proc/" + tid + "/" + base + (path.isEmpty() ? "" : "/" + path);
        return FileStatus.ofPath(file)
                .map(status -> ((status.mode() & SET_USER) != 0 && status.owner() != effective(tid, "Uid"))
                        || ((status.mode() & SET_GROUP_AND_EXECUTABLE) == SET_GROUP_AND_EXECUTABLE
                                && status.group() != effective(tid, "Gid"))
                        || (hasCapabilities(file) && effective(tid, "Uid") != 0))
                .orElse(false);
    }

    /** After the exec, for a launcher's program, whose path is not known before. */
    public static boolean wereRaisedIn(int pid) {
        return Credentials.of(pid).filter(TraceAccess::isHiddenFromItsUser).isPresent();
    }

    /** Whether its program began as the root of that user namespace, and so has whatever ids it has by its own choice. */
    public static boolean beganAsRoot(int pid, List<Namespace> userNamespaces) {
        List<Long> words = ProcFiles.auxiliaryVector(pid);
        Map<Long, Long> atExec = new HashMap<>();
        for (int key = 0; key + 1 < words.size(); key += 2) {
            atExec.put(words.get(key), words.get(key + 1));
        }
        return Stream.of(AT_UID, AT_EUID, AT_SECURE).allMatch(key -> atExec.getOrDefault(key, -1L) == 0)
                && !userNamespaces.isEmpty()
                && userNamespaces.equals(Namespace.chainOf(pid, "user"));
    }

    private static int effective(int tid, String key) {
        List<String> ids = ProcFiles.field(tid, "status", key);
        return ids.size() < 2 ? -1 : Integer.parseUnsignedInt(ids.get(EFFECTIVE));
    }

    private static boolean hasCapabilities(String file) {
        return new ExtendedAttribute("security.capability").of(file).isPresent();
    }
}

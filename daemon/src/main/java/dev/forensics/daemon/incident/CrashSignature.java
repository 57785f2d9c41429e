package dev.forensics.daemon.incident;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.crash.Traceback;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import dev.forensics.trace.manifest.OutputMatch;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells one kind of crash from another, without reading the recording. */
final class CrashSignature {
    private static final int BYTES = 6;

    private CrashSignature() {}

    static String of(String service, Trigger trigger, @Nullable ProcessInfo process) {
        String text = ContainerIdentity.kindOf(service) + "\0" + trigger.kind() + detailsOf(trigger.output(), process)
                + printedFor(trigger, process)
                        .map(printed -> "\0" + printed.type())
                        .orElse("");
        try {
            byte[] hash = MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8));
            return HexFormat.of().formatHex(hash, 0, BYTES);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Its type counts, since one line can fail in several ways. Its message tends to quote the request. */
    static Optional<Manifest.Printed> printedFor(Trigger trigger, @Nullable ProcessInfo process) {
        OutputMatch output = trigger.output();
        Optional<Manifest.Printed> printed = output != null
                ? Traceback.lastIn(output.text()).map(Traceback::printed)
                : Optional.ofNullable(process).map(ProcessInfo::end).map(End::printed);
        return printed.filter(failure -> !failure.type().isEmpty());
    }

    private static String detailsOf(@Nullable OutputMatch output, @Nullable ProcessInfo process) {
        if (output != null) {
            return "\0" + output.pattern() + "\0" + String.join("\0", output.site());
        }
        End end = process == null ? null : process.end();
        return process == null || end == null
                ? ""
                : "\0" + process.executable() + "\0" + end.code() + "\0" + placeOf(end);
    }

    /** Without a site there is only the address, of which randomisation moves all but the offset in its page. */
    private static String placeOf(End end) {
        List<String> site = end.site();
        return site == null || site.isEmpty()
                ? String.valueOf(end.pc() - Kernel.pageStart(end.pc()))
                : String.join("\0", site);
    }
}

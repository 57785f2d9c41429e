package dev.forensics.cli.output;

import dev.forensics.linux.SafeText;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;

/** The tool's own text. Every line is escaped, since almost any may quote the recorded program. */
public final class Terminal {
    public static final int STDOUT = 1;
    public static final int STDERR = 2;

    private static final int TCGETS = 0x5401;

    private Terminal() {}

    /** One line of a report, on stdout. */
    public static void print(String line) {
        StandardStream.OUT.write((SafeText.escape(line) + "\n").getBytes(StandardCharsets.UTF_8));
    }

    /** Whether nothing reads stdout any more, as when head has had its lines. */
    public static boolean readerHasLeft() {
        return StandardStream.OUT.readerHasLeft();
    }

    /** One message, on stderr. */
    public static void say(String message) {
        System.err.writeBytes(("forensics: " + SafeText.escape(message) + "\n").getBytes(StandardCharsets.UTF_8));
        System.err.flush();
    }

    public static void warn(String message) {
        say("warning: " + message);
    }

    public static boolean isTerminal(int descriptor) {
        return Kernel.call(
                        Call.IOCTL,
                        descriptor,
                        TCGETS,
                        NativeBuffer.arguments(0).address())
                == 0;
    }

    /** Where replayed output goes: byte for byte into a pipe or file, and harmless on a terminal. */
    public static OutputStream forReplayed(int descriptor) {
        OutputStream raw = descriptor == STDOUT ? StandardStream.OUT : StandardStream.ERR;
        return isTerminal(descriptor) ? new VisibleOutput(raw) : raw;
    }
}

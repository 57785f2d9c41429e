package dev.forensics.debug.gdb.protocol;

import dev.forensics.debug.gdb.inferior.Inferior;
import dev.forensics.debug.gdb.inferior.ProgramFiles;
import dev.forensics.linux.SafeText;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.x86.formats.GdbRegisterFile;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The objects that {@code qXfer} reads. */
final class XferPackets {
    static final String FEATURES =
            "qXfer:features:read+;qXfer:auxv:read+;qXfer:exec-file:read+;qXfer:libraries-svr4:read+;qXfer:threads:read+;qXfer:siginfo:read+";

    private static final int SIGNAL_INFO_BYTES = 128;

    private final Inferior inferior;
    private final ProgramFiles files;
    private final GdbRegisterFile registers;
    private final ExecutionPackets execution;

    XferPackets(Inferior inferior, ProgramFiles files, GdbRegisterFile registers, ExecutionPackets execution) {
        this.inferior = inferior;
        this.files = files;
        this.registers = registers;
        this.execution = execution;
    }

    String answer(PacketArguments arguments) {
        String object = arguments.after(":").until(':');
        if (!arguments.skip("read:") || !FEATURES.contains("qXfer:" + object + ":")) {
            return Replies.UNSUPPORTED;
        }
        String annex = arguments.until(':');
        int offset = arguments.atMost(Integer.MAX_VALUE);
        int length = arguments.after(",").atMost(Replies.LONGEST_DATA);
        PacketArguments.require(length > 0);
        Optional<byte[]> whole = switch (object) {
            case "features" -> Optional.of(utf8(registers.description())).filter(unused -> annex.equals("target.xml"));
            case "exec-file" -> files.executable().map(XferPackets::utf8);
            case "auxv" -> Optional.of(auxiliaryVector()).filter(unused -> annex.isEmpty());
            case "libraries-svr4" -> Optional.of(utf8(libraries()));
            case "threads" -> Optional.of(utf8(threads()));
            default -> Optional.of(signalInfo());
        };
        return whole.map(bytes -> (bytes.length - offset > length ? "m" : "l")
                        + Replies.binary(Replies.part(bytes, offset, length)))
                .orElse("E00");
    }

    private static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private byte[] auxiliaryVector() {
        List<Long> words = inferior.auxiliaryVector();
        ByteBuffer vector = ProcessMemory.littleEndian((words.size() + 2) * Long.BYTES);
        words.forEach(vector::putLong);
        return vector.array();
    }

    private String libraries() {
        ProgramFiles.Libraries libraries = files.libraries();
        String main = libraries.mainLinkMap() == 0 ? "" : String.format(" main-lm=\"0x%x\"", libraries.mainLinkMap());
        return libraries.others().stream()
                .map(library -> String.format(
                        "<library name=\"%s\" lm=\"0x%x\" l_addr=\"0x%x\" l_ld=\"0x%x\" lmid=\"0x%x\"/>",
                        attribute(library.name()),
                        library.linkMap(),
                        library.bias(),
                        library.dynamic(),
                        library.namespace()))
                .collect(Collectors.joining(
                        "", "<library-list-svr4 version=\"1.0\"" + main + ">", "</library-list-svr4>"));
    }

    private String threads() {
        return inferior.state().threads().stream()
                .map(thread -> "<thread id=\"" + execution.idOf(thread.tid())
                        + (thread.name().isEmpty() ? "" : "\" name=\"" + attribute(thread.name())) + "\"/>")
                .collect(Collectors.joining("", "<threads>", "</threads>"));
    }

    /** gdb prints it as it is. XML forbids the last two characters of the basic plane. */
    private static String attribute(String text) {
        return SafeText.escape(text)
                .replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;")
                .replaceAll("[\\x{fffe}\\x{ffff}]", "?");
    }

    private byte[] signalInfo() {
        ByteBuffer info = ProcessMemory.littleEndian(SIGNAL_INFO_BYTES);
        execution
                .signalOfSelectedThread()
                .ifPresent(signal ->
                        info.putInt(0, signal.number()).putInt(8, signal.code()).putLong(16, signal.address()));
        return info.array();
    }
}

package dev.forensics.debug.gdb.protocol;

import dev.forensics.debug.gdb.inferior.Inferior;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.formats.GdbRegisterFile;
import java.util.Optional;

/** {@code g}, {@code p}, {@code G} and {@code P}: the selected thread's registers. */
record RegisterPackets(Inferior inferior, GdbRegisterFile file, ExecutionPackets execution) {
    /** Those of a thread that does not exist at this moment are unavailable. */
    String readAll() {
        return selected()
                .map(thread -> Replies.hex(file.read(registersOf(thread))))
                .orElseGet(() -> "xx".repeat(file.bytes()));
    }

    String readOne(PacketArguments arguments) {
        return Replies.hex(file.read(registersOf(requireSelected()), number(arguments)));
    }

    String writeAll(PacketArguments arguments) {
        ThreadImage thread = requireSelected();
        return set(thread, file.write(registersOf(thread), arguments.bytes()));
    }

    String writeOne(PacketArguments arguments) {
        ThreadImage thread = requireSelected();
        return set(
                thread,
                file.write(
                        registersOf(thread),
                        number(arguments),
                        arguments.after("=").bytes()));
    }

    private int number(PacketArguments arguments) {
        int number = arguments.atMost(Integer.MAX_VALUE);
        PacketArguments.require(number < file.count());
        return number;
    }

    private String set(ThreadImage thread, Optional<GdbRegisterFile.ThreadRegisters> changed) {
        changed.ifPresent(values -> inferior.setRegisters(
                new ThreadImage(thread.tid(), thread.name(), thread.atCall(), values.registers(), values.vectors())));
        return Replies.okIf(changed.isPresent());
    }

    private Optional<ThreadImage> selected() {
        return inferior.state().thread(execution.selected());
    }

    private ThreadImage requireSelected() {
        return selected().orElseThrow(PacketArguments.Invalid::new);
    }

    private static GdbRegisterFile.ThreadRegisters registersOf(ThreadImage thread) {
        return new GdbRegisterFile.ThreadRegisters(thread.registers(), thread.vectors(), thread.atCall());
    }
}

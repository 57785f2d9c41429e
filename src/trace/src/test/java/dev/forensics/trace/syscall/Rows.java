package dev.forensics.trace.syscall;

import java.util.List;
import java.util.stream.Stream;

/** Walks the table. */
final class Rows {
    private Rows() {}

    static List<Syscall> callsAndSubcommands() {
        return SyscallTable.all().stream().flatMap(Rows::withSubcommands).toList();
    }

    static List<Syscall> subcommands() {
        return callsAndSubcommands().stream()
                .flatMap(row -> row.variants().stream())
                .toList();
    }

    private static Stream<Syscall> withSubcommands(Syscall row) {
        return Stream.concat(Stream.of(row), row.variants().stream().flatMap(Rows::withSubcommands));
    }
}

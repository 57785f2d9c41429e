package dev.forensics.trace.syscall;

import dev.forensics.linux.abi.Errno;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Renders docs/syscalls.md. */
final class SyscallPage {
    static final String REGENERATE = "mvn -q -pl src/trace -am test -Dtest=SyscallPageTest -Dforensics.regenerate=true";

    private static final String INTRODUCTION = """
            # System calls

            How each x86-64 system call is recorded. This page is generated from the table in
            `dev.forensics.trace.syscall`. After changing a row, run:

                %s

            | Support | Calls | Meaning |
            |---|---|---|
            | modelled | %d | The result and the memory that the kernel writes are stored. |
            | partial | %d | Modelled, except for some [subcommands](#subcommands) or as the note says. |
            | fallback | %d | Executed, and the pages that it changed are stored, which is slower. Unlisted numbers also go this way. |
            | refused | %d | Never executed. It fails with the error shown, so that the program takes another way. |

            Only the thread that holds the run token runs program code. The handling says what a call does with it.

            | Handling | Meaning |
            |---|---|
            | plain | Cannot wait for another thread or process, and keeps the token. |
            | may block | Usually quick, but can wait. |
            | blocks | Expected to wait, or slow. Gives up the token. |
            | special | Has code of its own in the agent. |

            The Memory column names the arguments that the kernel writes through, with fixed sizes in bytes. Data marked
            "sent" is not stored: replay produces it again and compares a checksum.

            A fallback keeps the token. If it waits, so do all threads that share its memory.

            All this holds for a process that may be exact. In [mode `observe`](limits.md#what-a-recorded-program-sees) nothing
            waits for a token, and the calls marked "real when observing" go to the kernel as they are.

            ## Calls

            """;

    private final StringBuilder page = new StringBuilder();

    private SyscallPage() {}

    static String render() {
        return new SyscallPage().renderAll();
    }

    private String renderAll() {
        page.append(INTRODUCTION.formatted(
                REGENERATE,
                count(Support.MODELLED),
                count(Support.PARTIAL),
                count(Support.FALLBACK),
                count(Support.REFUSED)));
        header("Number", "Call");
        for (Syscall call : SyscallTable.all()) {
            line(Integer.toString(call.number()), code(call.name()), call, call.support());
        }
        page.append("\n## Subcommands\n");
        for (Syscall call : SyscallTable.all()) {
            if (!call.variants().isEmpty()) {
                page.append("\n### ").append(call.name()).append("\n\n");
                header("Code", "Subcommand");
                subcommands("", call);
            }
        }
        return page.toString();
    }

    private void subcommands(String prefix, Syscall parent) {
        for (Syscall row : parent.variants()) {
            if (row.variants().isEmpty()) {
                line("0x" + Integer.toHexString(row.selectorValue()), prefix + code(row.name()), row, row.support());
            } else {
                subcommands(prefix + code(row.name()) + ", ", row);
            }
        }
        Support rest = switch (parent.handling()) {
            case FALLBACK -> Support.FALLBACK;
            case REFUSED -> Support.REFUSED;
            default -> Support.MODELLED;
        };
        line("", prefix + "any other", parent, rest);
    }

    private void header(String number, String name) {
        cells(List.of(number, name, "Support", "Handling", "Memory", "Note"));
        page.append("|---|---|---|---|---|---|\n");
    }

    private void line(String number, String name, Syscall row, Support support) {
        String handling = support == Support.PARTIAL && !row.variants().isEmpty()
                ? "[by subcommand](#" + row.name() + ")"
                : handling(row);
        cells(List.of(number, name, words(support), handling, memory(row), note(row)));
    }

    private static String note(Syscall row) {
        return row.observedHandling() == row.handling() || row.handling() == Handling.FALLBACK
                ? row.note()
                : (row.note() + " Real when observing.").strip();
    }

    private void cells(List<String> cells) {
        page.append("| ").append(String.join(" | ", cells)).append(" |\n");
    }

    private static String handling(Syscall row) {
        return switch (row.handling()) {
            case FALLBACK -> "";
            case REFUSED -> code(Errno.name(row.error()));
            default -> words(row.handling());
        };
    }

    private static String memory(Syscall row) {
        if (row.handling() == Handling.REFUSED) {
            return "";
        }
        return row.outputs().stream().map(output -> describe(row, output)).collect(Collectors.joining(", "));
    }

    private static String describe(Syscall row, Output output) {
        String name = row.arguments().get(output.argument()).name();
        if (output.shape().isSent()) {
            return name + " (sent)";
        }
        return output.shape() == Shape.FIXED ? name + " (" + output.size() + ")" : name;
    }

    private static long count(Support support) {
        return SyscallTable.all().stream()
                .filter(call -> call.support() == support)
                .count();
    }

    private static String words(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    private static String code(String name) {
        return name.contains(" ") ? name : "`" + name + "`";
    }
}

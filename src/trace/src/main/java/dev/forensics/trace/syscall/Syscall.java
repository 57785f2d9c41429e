package dev.forensics.trace.syscall;

import java.util.List;
import java.util.Set;

/**
 * A system call, or one subcommand of it. A subcommand is a complete row.
 *
 * @param number the call's number, also in its subcommands
 * @param name the kernel's name for the call, or the C name of the subcommand
 * @param arguments those that are really used; the other registers hold anything
 * @param isAsynchronousIo whether it belongs to io_uring or AIO, which can be switched off
 * @param observedHandling replaces {@code handling} in a process that is only ever observed
 * @param error the positive errno of a refused call, else 0
 * @param descriptorArgument valid with {@link RowFlag#HAS_DESCRIPTOR}
 * @param maskArgument valid with {@link RowFlag#HAS_MASK} or {@link RowFlag#HAS_INDIRECT_MASK}
 * @param selector chooses among {@code variants}
 * @param selectorValue what the parent's selector yields for this subcommand
 * @param note for the manual; may be empty
 */
public record Syscall(
        int number,
        String name,
        List<Argument> arguments,
        List<Output> outputs,
        Handling handling,
        boolean isAsynchronousIo,
        Handling observedHandling,
        Support support,
        int error,
        Set<RowFlag> flags,
        int descriptorArgument,
        int maskArgument,
        SubcommandSelector selector,
        int selectorValue,
        List<Syscall> variants,
        String note) {

    /** The row that applies to a call with these six arguments: the innermost matching subcommand, or this row. */
    public Syscall resolve(long[] values) {
        for (Syscall variant : variants) {
            if (variant.selectorValue == selector.valueIn(values)) {
                return variant.resolve(values);
            }
        }
        return this;
    }

    public boolean has(RowFlag flag) {
        return flags.contains(flag);
    }
}

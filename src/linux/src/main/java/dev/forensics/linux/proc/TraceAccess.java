package dev.forensics.linux.proc;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Who may have whose memory. The recorder is privileged, so it makes the kernel's ptrace access check itself, for the
 * user who would get the recording or the process that would share an arena. Where /proc leaves a doubt, it refuses.
 */
public final class TraceAccess {
    private static final long CAP_SYS_PTRACE = 1L << 19;

    /** The values of {@code kernel.yama.ptrace_scope}. */
    public enum Yama {
        OFF("0"),
        DESCENDANTS_ONLY("1"),
        CAPABILITY_ONLY("2"),
        NOBODY("3");

        private final String scope;

        Yama(String scope) {
            this.scope = scope;
        }

        public static Yama ofThisHost() {
            String scope = ProcFiles.kernelSetting("yama/ptrace_scope");
            return scope.isEmpty()
                    ? OFF
                    : Stream.of(values())
                            .filter(yama -> yama.scope.equals(scope))
                            .findFirst()
                            .orElse(NOBODY);
        }
    }

    private TraceAccess() {}

    /** Empty if it may trace the target, and else what stands in the way. A process counts as its own descendant. */
    public static Optional<String> obstacle(Credentials tracer, Credentials target, boolean isDescendant, Yama yama) {
        if (!outranks(tracer, target) || !mayReadMemory(tracer, target)) {
            return Optional.of("is not yours, or has privileges that you lack");
        }
        if (tracer.pidNamespaces().isEmpty()
                || !target.pidNamespaces().contains(tracer.pidNamespaces().get(0))) {
            return Optional.of("is outside your pid namespace");
        }
        if (!tracer.label().equals(target.label()) && !tracer.label().matches("unconfined(_u:.*)?\0?")) {
            return Optional.of("has another security label than you");
        }
        boolean isAllowed = switch (yama) {
            case OFF -> true;
            case DESCENDANTS_ONLY -> isDescendant || isCapable(tracer, target);
            case CAPABILITY_ONLY -> isCapable(tracer, target);
            case NOBODY -> false;
        };
        return isAllowed
                ? Optional.empty()
                : Optional.of("may not be traced by you while kernel.yama.ptrace_scope is " + yama.scope);
    }

    /** Whether a program has nothing that the process which started it lacked. */
    public static boolean hasGainedNothing(Credentials origin, Credentials program) {
        return (origin.users().stream().allMatch(id -> id == 0) || outranks(origin, program))
                && !isHiddenFromItsUser(program);
    }

    /**
     * For an ordinary user who is not asking right now, and who was allowed this process or its ancestor before. What
     * kind of process they asked from is no longer known.
     */
    public static boolean stillBelongsTo(long user, Credentials target) {
        List<Namespace> namespaces = target.userNamespaces();
        boolean isInOwnNamespace =
                namespaces.size() > 1 && namespaces.get(namespaces.size() - 2).owner() == user;
        return isInOwnNamespace
                ? isOpenToItsNamespace(target)
                : target.isOnly(user, target.realGroup()) && isSurelyDumpable(target);
    }

    /**
     * The kernel gives a process's memory file to root when it is not dumpable: after a change of its ids, at its own
     * wish, or after an exec that raised its privileges or ran a file that its user may not read.
     */
    public static boolean isHiddenFromItsUser(Credentials process) {
        return process.realUser() != 0
                && (process.memoryUser() != process.realUser() || process.memoryGroup() != process.realGroup());
    }

    /** That root is the one of a user namespace, so it may be the process's own user. */
    private static boolean isSurelyDumpable(Credentials process) {
        return !isHiddenFromItsUser(process) && process.memoryUser() != process.namespaceRoot();
    }

    /** A program that only an outer namespace may read goes to the root of that one. */
    private static boolean isOpenToItsNamespace(Credentials process) {
        return !isHiddenFromItsUser(process) || process.memoryUser() == process.namespaceRoot();
    }

    private static boolean mayReadMemory(Credentials tracer, Credentials target) {
        return isCapable(tracer, target) ? isOpenToItsNamespace(target) : isSurelyDumpable(target);
    }

    private static boolean outranks(Credentials tracer, Credentials target) {
        return isCapable(tracer, target)
                || (target.isOnly(tracer.realUser(), tracer.realGroup())
                        && !tracer.userNamespaces().isEmpty()
                        && tracer.userNamespaces().equals(target.userNamespaces())
                        && (target.permitted() & ~tracer.permitted()) == 0);
    }

    /** CAP_SYS_PTRACE counts in its holder's namespace and below. Whoever made a namespace has it there too. */
    private static boolean isCapable(Credentials tracer, Credentials target) {
        int level = tracer.userNamespaces().isEmpty()
                ? -1
                : target.userNamespaces().indexOf(tracer.userNamespaces().get(0));
        return (level >= 0 && (tracer.effective() & CAP_SYS_PTRACE) != 0)
                || (level > 0
                        && target.userNamespaces().get(level - 1).owner()
                                == tracer.users().get(1));
    }
}

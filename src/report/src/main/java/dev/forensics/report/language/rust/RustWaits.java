package dev.forensics.report.language.rust;

import dev.forensics.debug.events.Quoting;
import dev.forensics.report.language.LanguageWait;
import dev.forensics.report.language.dwarf.DwarfAttribute;
import dev.forensics.report.language.dwarf.DwarfTag;
import dev.forensics.report.process.ProcessView;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The threads that wait for one of the standard library's locks. Those note no owner, so the holder is the thread that a
 * replay shows to take the lock, or else the one that has a guard of it in a variable.
 */
final class RustWaits {
    /**
     * @param futexAt in the lock
     * @param heldBits none where the last to take the lock need not be the one that holds it
     */
    private record Contention(Pattern function, String words, int futexAt, int heldBits) {}

    private static final List<Contention> CONTENTIONS = List.of(
            new Contention(Pattern.compile("<?std::sys.*Mutex>?::lock_contended"), "for the Mutex", 0, -1),
            new Contention(Pattern.compile("<?std::sys.*RwLock>?::read_contended"), "to read the RwLock", 0, 0),
            new Contention(Pattern.compile("<?std::sys.*RwLock>?::write_contended"), "to write the RwLock", 4, 0));
    private static final Pattern GUARD = Pattern.compile("std::sync::.*::(Mutex|RwLockWrite)Guard<.*");
    private static final int NEAR = 8;

    private final Map<ThreadImage, List<RustStacks.Level>> threads = new LinkedHashMap<>();

    private final ProcessView view;

    private RustWaits(ProcessView view) {
        this.view = view;
    }

    static List<LanguageWait> of(ProcessView view, RustStacks stacks) {
        RustWaits waits = new RustWaits(view);
        view.threads().forEach(thread -> waits.threads.put(thread, stacks.levels(view, stacks.unwind(view, thread))));
        return waits.threads.entrySet().stream()
                .flatMap(thread -> waits.waitOf(thread.getKey(), thread.getValue()).stream())
                .toList();
    }

    private Optional<LanguageWait> waitOf(ThreadImage thread, List<RustStacks.Level> levels) {
        return CONTENTIONS.stream()
                .filter(contention -> (thread.atCall() || levels.get(0).frame().calls("syscall"::equals))
                        && levels.stream()
                                .limit(NEAR)
                                .anyMatch(level -> level.frame().calls(contention.function.asMatchPredicate())))
                .findFirst()
                .map(contention -> {
                    long lock = thread.registers().callArgument(0) - contention.futexAt;
                    int holder = view.locks()
                            .takerOf(lock, contention.heldBits, (then, taker) -> (long) taker.tid())
                            .map(Long::intValue)
                            .orElseGet(() -> guardOf(lock));
                    String held = holder == 0
                            ? ""
                            : ", held by thread " + holder
                                    + (view.thread(holder).isPresent() ? "" : ", which has ended");
                    return new LanguageWait(thread.tid(), contention.words + " at " + Quoting.hex(lock) + held, holder);
                });
    }

    /** Zero unless exactly one thread has one. */
    private int guardOf(long lock) {
        List<Integer> holders = threads.entrySet().stream()
                .filter(thread -> hasGuard(thread.getValue(), lock))
                .map(thread -> thread.getKey().tid())
                .toList();
        return holders.size() == 1 ? holders.get(0) : 0;
    }

    /** A guard that was given to the library, as to a condition variable, is not the thread's for now. */
    private static boolean hasGuard(List<RustStacks.Level> levels, long lock) {
        return levels.stream()
                        .noneMatch(
                                level -> level.frame().calls(name -> name.matches("<?std::sync::.*Condvar>?::wait.*")))
                && levels.stream()
                        .filter(level -> !RustRuntime.isStandard(level.frame()))
                        .flatMap(level -> level.variables().get().stream())
                        .flatMap(variable -> variable.value().stream())
                        .filter(value -> GUARD.matcher(value.type().path()).matches())
                        .flatMap(guard -> guard.field("lock").flatMap(RustWaits::innerLock).stream())
                        .anyMatch(address -> address == lock);
    }

    private static Optional<Long> innerLock(RustValue pointer) {
        return pointer.type().type().stream()
                .flatMap(type -> type.children(DwarfTag.MEMBER).stream())
                .filter(member -> member.name().equals("inner"))
                .findFirst()
                .flatMap(member -> member.number(DwarfAttribute.MEMBER_OFFSET))
                .flatMap(offset -> pointer.datum().word(0).map(address -> address + offset));
    }
}

package dev.forensics.report.language.hotspot;

import dev.forensics.debug.events.Quoting;
import dev.forensics.report.language.LanguageWait;
import dev.forensics.report.unwind.ProgramText;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** Who waits for whom, in monitors and in the locks of {@code java.util.concurrent}. */
final class JavaWaits {
    /** A monitor's owner while that thread has it only on its own list of locks. */
    private static final long ANONYMOUS_OWNER = 1;

    private static final int LOCK_STACK_ENTRIES = 8;

    private JavaWaits() {}

    static List<LanguageWait> of(Jvm jvm) {
        return VmThread.all(jvm).stream()
                .flatMap(thread -> thread.image().flatMap(image -> of(thread, image.tid())).stream())
                .toList();
    }

    private static Optional<LanguageWait> of(VmThread thread, int tid) {
        Jvm jvm = thread.jvm();
        long entering = thread.field("_current_pending_monitor");
        long waiting = thread.field("_current_waiting_monitor");
        Optional<JavaObject> object = jvm.is21() ? jvm.objectOfHandle(thread.field("_vthread")) : thread.object();
        long status = thread.object()
                .map(own -> own.object("holder").orElse(own).number("threadStatus"))
                .orElse(0L);
        if (entering != 0 || (waiting != 0 && status == jvm.number("JavaThreadStatus::BLOCKED_ON_MONITOR_ENTER"))) {
            long monitor = entering != 0 ? entering : waiting;
            Optional<VmThread> owner = ownerOf(jvm, monitor).filter(found -> !found.equals(thread));
            return Optional.of(
                    held(tid, "for the monitor of " + lockedBy(jvm, monitor), owner, owner.flatMap(VmThread::object)));
        } else if (waiting != 0) {
            return Optional.of(new LanguageWait(tid, "to be notified on " + lockedBy(jvm, waiting), 0));
        }
        // A wait that ends by itself is no part of a deadlock.
        boolean isTimed = status == jvm.number("JavaThreadStatus::PARKED_TIMED");
        return object.flatMap(own -> parked(own, tid))
                .map(wait -> isTimed ? new LanguageWait(tid, wait.waitsFor() + ", with a timeout", 0) : wait);
    }

    /** {@code LockSupport} notes in a thread what it parks for. */
    static Optional<LanguageWait> parked(JavaObject thread, int tid) {
        return thread.object("parkBlocker").map(blocker -> {
            Optional<JavaObject> owner = blocker.object("exclusiveOwnerThread");
            // A lock's blocker is an inner class that tells the reader nothing.
            String type = blocker.type().name().replaceFirst("\\$(Nonfair|Fair)?Sync$", "");
            return held(tid, "for " + described(type, blocker.address()), owner.flatMap(JavaWaits::runnerOf), owner);
        });
    }

    private static LanguageWait held(int tid, String what, Optional<VmThread> runner, Optional<JavaObject> owner) {
        int holder = runner.flatMap(VmThread::image).map(ThreadImage::tid).orElse(0);
        String name = owner.map(JavaWaits::nameOf).orElse("");
        String by = holder == 0 ? name : "thread " + holder + (name.isEmpty() ? "" : " (" + name + ")");
        return new LanguageWait(tid, by.isEmpty() ? what : what + ", held by " + by, holder);
    }

    static String nameOf(JavaObject thread) {
        String name = ProgramText.value(thread.text("name").orElse(""));
        return thread.isA("java/lang/VirtualThread")
                ? ("virtual thread " + thread.number("tid") + " " + name).strip()
                : name;
    }

    /** For a {@code java.lang.Thread}. Empty if it has ended, or is virtual and has no carrier. */
    static Optional<VmThread> runnerOf(JavaObject thread) {
        long address = thread.object("carrierThread").orElse(thread).number("eetop");
        return address == 0 ? Optional.empty() : Optional.of(new VmThread(thread.jvm(), address));
    }

    private static String lockedBy(Jvm jvm, long monitor) {
        return jvm.objectOfHandle(jvm.pointer(monitor, "ObjectMonitor::_object"))
                .map(object -> object.isA("java/lang/Class")
                        ? "the class " + object.mirrored().name()
                        : described(object.type().name(), object.address()))
                .orElse("an object");
    }

    private static String described(String type, long address) {
        return "the " + type + " at " + Quoting.hex(address);
    }

    /** The owner is a thread, or the place in its stack where it locked the object before anyone contended. */
    private static Optional<VmThread> ownerOf(Jvm jvm, long monitor) {
        long owner = jvm.pointer(monitor, "ObjectMonitor::_owner");
        long object = jvm.view.readLong(jvm.pointer(monitor, "ObjectMonitor::_object"));
        return VmThread.all(jvm).stream()
                .filter(thread -> (owner == ANONYMOUS_OWNER && jvm.is21())
                        ? listsLock(thread, object)
                        : thread.address() == owner || thread.hasOnStack(owner))
                .findFirst();
    }

    private static boolean listsLock(VmThread thread, long object) {
        Jvm jvm = thread.jvm();
        long list = thread.address() + jvm.number("JavaThread::_lock_stack");
        long end = thread.address() + jvm.integer(list, "LockStack::_top");
        return LongStream.iterate(list + jvm.number("LockStack::_base[0]"), at -> at < end, at -> at + Jvm.WORD)
                .limit(LOCK_STACK_ENTRIES)
                .anyMatch(at -> jvm.view.readLong(at) == object);
    }
}

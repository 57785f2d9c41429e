package dev.forensics.report.language.hotspot;

import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** The JVM's {@code JavaThread}. */
record VmThread(Jvm jvm, long address) {
    private static final int MOST_THREADS = 1 << 16;

    static List<VmThread> all(Jvm jvm) {
        long list = jvm.global("ThreadsSMRSupport::_java_thread_list");
        long first = jvm.pointer(list, "ThreadsList::_threads");
        return LongStream.range(0, Math.min(jvm.integer(list, "ThreadsList::_length"), MOST_THREADS))
                .mapToObj(index -> new VmThread(jvm, jvm.view.readLong(first + Jvm.WORD * index)))
                .toList();
    }

    static Optional<VmThread> of(Jvm jvm, ThreadImage image) {
        long pointer = image.registers().threadPointer();
        return all(jvm).stream()
                .filter(thread -> thread.threadPointer() == pointer)
                .findFirst();
    }

    /** The JVM's own number for a thread is another in a container, but this is the same. */
    private long threadPointer() {
        return jvm.pointer(field("_osthread"), "OSThread::_pthread_id");
    }

    Optional<ThreadImage> image() {
        long pointer = threadPointer();
        return jvm.view.threads().stream()
                .filter(image -> image.registers().threadPointer() == pointer)
                .findFirst();
    }

    long field(String name) {
        return jvm.pointer(address, "JavaThread::" + name);
    }

    boolean hasOnStack(long pointer) {
        return Long.compareUnsigned(field("_stack_base") - pointer, field("_stack_size")) <= 0;
    }

    /** Its {@code java.lang.Thread}. */
    Optional<JavaObject> object() {
        return jvm.objectOfHandle(field("_threadObj"));
    }

    /** Where the JVM notes the last Java frame while the thread runs other code. */
    long anchor() {
        return address + jvm.number("JavaThread::_anchor");
    }
}

package dev.forensics.linux.glibc;

import java.util.List;
import java.util.regex.Pattern;

/** Functions whose frames say what a thread is doing. In a stack they go by any of several internal names. */
public enum GlibcFunction {
    ABORT("abort", "abort"),
    ASSERTION_FAILURE("__assert_fail", "__assert_fail"),
    STACK_CHECK_FAILURE("__stack_chk_fail", "__stack_chk_fail"),
    MUTEX_LOCK(
            "_*pthread_mutex_(clock|timed)?lock(_full|64)?",
            "pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock"),
    JOIN("_*pthread_(clock|timed)?join.*", "pthread_join pthread_timedjoin_np pthread_clockjoin_np"),
    CONDITION_WAIT(
            "_*pthread_cond_(clock|timed)?wait.*", "pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait");

    private static final Pattern ALLOCATOR_PREFIX = Pattern.compile("^(__GI_)?(__libc_|_int_|_mid_)?");
    private static final Pattern WAY_OUT =
            Pattern.compile("abort|raise|gsignal|exit|pthread_kill|malloc_printerr|c?free");

    private final Pattern names;
    private final String entries;

    GlibcFunction(String names, String entries) {
        this.names = Pattern.compile("(__GI_)?" + names);
        this.entries = entries;
    }

    public boolean isNamed(String function) {
        return names.matcher(function).matches();
    }

    /** The exported names by which a program calls it. */
    public List<String> entries() {
        return List.of(entries.split(" "));
    }

    /** The public function that one of the allocator's stands for, such as free for _int_free. */
    public static String publicAllocatorName(String function) {
        return ALLOCATOR_PREFIX.matcher(function).replaceFirst("");
    }

    /** Whether it is among those that a failing process ends in, and whose names do not show that they are the library's. */
    public static boolean isOnWayOut(String function) {
        return WAY_OUT.matcher(function).matches();
    }
}

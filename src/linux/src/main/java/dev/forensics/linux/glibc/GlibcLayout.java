package dev.forensics.linux.glibc;

/** Where the library's private structures keep what a report asks of them. */
public final class GlibcLayout {
    /** A thread that joins another waits on a futex for as long as that holds the other's id, which is this argument. */
    public static final int JOINED_THREAD_ARGUMENT = 2;

    /** The variable that points to what the library said before it aborted, or is null. */
    public static final String ABORT_MESSAGE = "__abort_msg";

    private GlibcLayout() {}

    /** The text follows its size. */
    public static long abortTextAt(long message) {
        return message + Integer.BYTES;
    }

    /** The address of the 32-bit id of a pthread_mutex_t's owner. The futex is the mutex's first word. */
    public static long mutexOwnerAt(long mutex) {
        return mutex + 8;
    }

    /** The address of the word with an allocated block's size. */
    public static long blockSizeAt(long block) {
        return block - Long.BYTES;
    }
}

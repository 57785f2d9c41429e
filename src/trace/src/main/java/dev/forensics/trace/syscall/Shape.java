package dev.forensics.trace.syscall;

/** How to find the memory that an {@link Output} covers. A null pointer covers nothing. */
public enum Shape {
    /** {@code size} bytes, which the kernel may also read, or leave as they were. */
    FIXED(1),
    /** {@code result * size + extra} bytes, clipped to the capacity {@code count * size + extra}. */
    RESULT(2),
    /** {@code count * size + extra} bytes, read and written. */
    ARRAY(3),
    /** A buffer, and the u32 at the count argument, which holds its capacity before and its length after. */
    LENGTH_POINTER(4),
    /** {@code result} bytes, scattered over {@code count} iovecs. */
    IOVEC(5),
    /** What recvmsg writes. */
    MSGHDR(6),
    /** What recvmmsg writes into {@code count} messages. */
    MMSGHDR(7),
    /** {@code count} bits, rounded up to 8 bytes, read and written. */
    BITS(8),
    /** One byte for each page in {@code count} bytes. */
    PAGE_VECTOR(9),
    /** A struct ifconf and its buffer. */
    IFCONF(10),
    /** One iovec and its buffer. The kernel shortens the iovec to what it wrote. */
    SHORTENED_IOVEC(11),
    /** {@code result} bytes that the program sent. These and the following are checksummed, not stored. */
    SENT(12),
    /** {@code result} bytes gathered from {@code count} iovecs. */
    SENT_IOVEC(13),
    /** What sendmsg sent. */
    SENT_MSGHDR(14),
    /** What sendmmsg sent, and the msg_len fields that the kernel wrote. */
    SENT_MMSGHDR(15);

    private final int code;

    Shape(int code) {
        this.code = code;
    }

    /** The value in the agent's table, where 0 ends a list of outputs. */
    public int code() {
        return code;
    }

    /** Whether the bytes go from the program to the kernel. */
    public boolean isSent() {
        return code >= SENT.code;
    }
}

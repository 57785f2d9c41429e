package dev.forensics.trace.syscall;

/** What an argument's register means. For the 32-bit types the kernel ignores the upper half. */
public enum ArgumentType {
    /** A descriptor; 32 bits. */
    FD,
    /** The directory that a path is relative to: a descriptor or AT_FDCWD; 32 bits. */
    DIRFD,
    /** A process, thread or group id; 32 bits. */
    PID,
    /** A signal number; 32 bits. */
    SIGNAL,
    /** Signed; 32 bits. */
    INT,
    /** Unsigned; 32 bits. */
    UINT,
    /** Permission bits, shown in octal; 32 bits. */
    MODE,
    /** A set of bits; 32 bits. */
    FLAGS,
    /** Signed; 64 bits. */
    LONG,
    /** A length or count; 64 bits. */
    SIZE,
    /** Opaque; 64 bits. */
    HEX,
    /** An address, or a structure that the kernel only reads. */
    POINTER,
    /** Points to a file name that ends in NUL. */
    PATH,
    /** Points to other text that ends in NUL. */
    STRING,
    /** Points to a list of strings that ends in a null pointer. */
    STRINGS,
    /** Points to bytes that the kernel reads. The next argument is their length. */
    IN,
    /** Points to memory that the kernel writes, and perhaps reads first. */
    OUT
}

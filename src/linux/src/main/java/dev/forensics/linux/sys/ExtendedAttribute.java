package dev.forensics.linux.sys;

import dev.forensics.linux.sys.Kernel.Call;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/** One of a file's, in any namespace. Java's own view has only {@code user}. */
public record ExtendedAttribute(String name) {
    private static final int VALUE_AT = 256;
    private static final int LONGEST_VALUE = 4096;

    /** Empty also if it cannot be read. */
    public Optional<byte[]> of(String file) {
        NativeBuffer buffer = withName();
        long length = Kernel.call(
                Call.GETXATTR, NativeBuffer.string(file), buffer.address(), buffer.address() + VALUE_AT, LONGEST_VALUE);
        return length < 0 ? Optional.empty() : Optional.of(buffer.copy(VALUE_AT, (int) length));
    }

    public void set(String file, byte[] value) {
        NativeBuffer buffer = withName();
        buffer.bytes().put(VALUE_AT, value);
        long result = Kernel.call(
                Call.SETXATTR,
                NativeBuffer.string(file),
                buffer.address(),
                buffer.address() + VALUE_AT,
                value.length,
                0);
        Kernel.require(result, "set " + name + " of " + file);
    }

    private NativeBuffer withName() {
        NativeBuffer buffer = NativeBuffer.arguments(VALUE_AT);
        buffer.bytes().put(0, name.getBytes(StandardCharsets.US_ASCII));
        return buffer;
    }
}

package dev.forensics.x86.code;

import java.nio.ByteBuffer;

/** Takes from a log what a {@link Script} has put there. A damaged log gives the buffer's own exceptions. */
public final class ScriptLog {
    private ScriptLog() {}

    /** For {@link Script#putText}. */
    public static byte[] text(ByteBuffer log) {
        int length = 0;
        while (log.get(log.position() + length) != 0) {
            length++;
        }
        byte[] text = bytes(log, length, length, 1);
        log.getLong();
        return text;
    }

    /** For {@link Script#putBytes}, of {@link Term#atMost} so many units. */
    public static byte[] bytes(ByteBuffer log, long count, int most, int unitBytes) {
        byte[] bytes = new byte[(count < 0 ? most : (int) Math.min(count, most)) * (unitBytes & (Long.BYTES - 1))];
        log.get(bytes);
        return bytes;
    }
}

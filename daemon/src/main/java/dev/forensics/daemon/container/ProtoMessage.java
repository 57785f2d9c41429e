package dev.forensics.daemon.container;

import dev.forensics.linux.ForensicsException;
import java.io.ByteArrayOutputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The strings, maps and messages in a protocol buffer, by field number. What is absent is empty. */
final class ProtoMessage {
    private static final int VARINT = 0;
    private static final int FIXED_64 = 1;
    private static final int BYTES = 2;
    private static final int FIXED_32 = 5;

    private final Map<Long, List<byte[]>> fields = new HashMap<>();

    private ProtoMessage() {}

    static byte[] ofFirstField(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        ByteArrayOutputStream message = new ByteArrayOutputStream();
        message.write(1 << 3 | BYTES);
        int length = bytes.length;
        for (; length >= 0x80; length >>>= 7) {
            message.write(length | 0x80);
        }
        message.write(length);
        message.writeBytes(bytes);
        return message.toByteArray();
    }

    static ProtoMessage parse(byte[] bytes) {
        ProtoMessage message = new ProtoMessage();
        ByteBuffer rest = ByteBuffer.wrap(bytes);
        try {
            while (rest.hasRemaining()) {
                long tag = varint(rest);
                switch ((int) (tag & 7)) {
                    case VARINT -> varint(rest);
                    case FIXED_64 -> take(rest, Long.BYTES);
                    case FIXED_32 -> take(rest, Integer.BYTES);
                    case BYTES ->
                        message.fields
                                .computeIfAbsent(tag >>> 3, unused -> new ArrayList<>())
                                .add(take(rest, varint(rest)));
                    default -> throw malformed();
                }
            }
        } catch (BufferUnderflowException e) {
            throw malformed();
        }
        return message;
    }

    private static long varint(ByteBuffer rest) {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            byte next = rest.get();
            value |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return value;
            }
        }
        throw malformed();
    }

    private static byte[] take(ByteBuffer rest, long length) {
        if (length < 0 || length > rest.remaining()) {
            throw malformed();
        }
        byte[] bytes = new byte[(int) length];
        rest.get(bytes);
        return bytes;
    }

    private static ForensicsException malformed() {
        return new ForensicsException("the runtime's answer is malformed.");
    }

    String text(long field) {
        return new String(last(field), StandardCharsets.UTF_8);
    }

    ProtoMessage message(long field) {
        return parse(last(field));
    }

    Map<String, String> map(long field) {
        Map<String, String> map = new HashMap<>();
        fields.getOrDefault(field, List.of()).stream()
                .map(ProtoMessage::parse)
                .forEach(entry -> map.put(entry.text(1), entry.text(2)));
        return map;
    }

    private byte[] last(long field) {
        List<byte[]> values = fields.get(field);
        return values == null ? new byte[0] : values.get(values.size() - 1);
    }
}

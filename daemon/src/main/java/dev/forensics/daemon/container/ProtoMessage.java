package dev.forensics.daemon.container;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import dev.forensics.linux.ForensicsException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The strings, maps and messages in a protocol buffer, by field number. What is absent is empty. The few fields that are
 * read are not worth the classes that two large APIs would generate.
 */
record ProtoMessage(UnknownFieldSet fields) {
    static byte[] ofFirstField(String text) {
        return UnknownFieldSet.newBuilder()
                .mergeLengthDelimitedField(1, ByteString.copyFromUtf8(text))
                .build()
                .toByteArray();
    }

    static ProtoMessage parse(byte[] bytes) {
        try {
            return new ProtoMessage(UnknownFieldSet.parseFrom(bytes));
        } catch (InvalidProtocolBufferException e) {
            throw new ForensicsException("the runtime's answer is malformed.", e);
        }
    }

    String text(int field) {
        return last(field).toStringUtf8();
    }

    ProtoMessage message(int field) {
        return parse(last(field).toByteArray());
    }

    Map<String, String> map(int field) {
        Map<String, String> map = new HashMap<>();
        fields.getField(field).getLengthDelimitedList().stream()
                .map(entry -> parse(entry.toByteArray()))
                .forEach(entry -> map.put(entry.text(1), entry.text(2)));
        return map;
    }

    private ByteString last(int field) {
        List<ByteString> values = fields.getField(field).getLengthDelimitedList();
        return values.isEmpty() ? ByteString.EMPTY : values.get(values.size() - 1);
    }
}

package dev.forensics.report.language.v8;

import static dev.forensics.report.language.v8.V8Heap.WORD;

import dev.forensics.report.process.ProcessView;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Tells which connection a callback serves. One thread serves them all, so its last input is often another's. But the
 * callback holds the request, the response or the socket, or its callers do.
 */
final class Connections {
    /** Where responses, and the wrappers of frameworks such as Koa and Fastify, keep Node's request. */
    private static final List<String> HOLDERS = List.of("req", "raw");

    private static final int MOST_VALUES = 2000;
    private static final int INTERNAL_FIELDS = 4;
    private static final int WORDS_OF_WRAP = 48;

    // libuv's uv_stream_t, whose layout is part of its ABI.
    private static final int STREAM_OWNER = 0;
    private static final int STREAM_TYPE = 16;
    private static final int STREAM_DESCRIPTOR = 184;
    private static final int UV_NAMED_PIPE = 7;
    private static final int UV_TCP = 12;

    private Connections() {}

    /** An {@code IncomingMessage} that a server got. That of a client has no method. */
    static boolean isRequest(JsObject object) {
        return object.own("rawHeaders").isPresent()
                && object.own("method").flatMap(method -> method.text(1)).isPresent();
    }

    /** The descriptor of the first request among some values, or else of the first socket that a server accepted. */
    static Optional<Integer> among(V8Heap heap, LongStream values) {
        List<JsObject> objects = values.limit(MOST_VALUES)
                .distinct()
                .mapToObj(value -> new JsObject(heap, value))
                .filter(JsObject::isObject)
                .toList();
        return objects.stream()
                .flatMap(object -> Stream.concat(
                        Stream.of(object), HOLDERS.stream().flatMap(holder -> object.own(holder).stream())))
                .filter(Connections::isRequest)
                .findFirst()
                .map(request -> request.own("socket").filter(JsObject::isObject).or(() -> request.own("client")))
                .orElseGet(
                        () -> objects.stream().filter(Connections::wasAccepted).findFirst())
                .flatMap(socket -> socket.own("_handle").or(() -> handleUnderSymbol(socket)))
                .flatMap(handle -> descriptor(handle.own("_parent").orElse(handle)));
    }

    private static boolean wasAccepted(JsObject object) {
        return object.own("server").filter(JsObject::isObject).isPresent()
                && object.own("connecting").isPresent();
    }

    /** {@code _handle} is a getter for this. */
    private static Optional<JsObject> handleUnderSymbol(JsObject socket) {
        V8Heap heap = socket.heap();
        return socket.properties().stream()
                .filter(property -> heap.is(property.key(), "Symbol")
                        && heap.string(heap.field(property.key(), "Symbol.name"), 20)
                                .equals(Optional.of("kHandle")))
                .findFirst()
                .map(property -> new JsObject(heap, property.value()));
    }

    /** A handle's internal field leads to Node's C++ object, and that to libuv's stream, which points back at it. */
    private static Optional<Integer> descriptor(JsObject handle) {
        ProcessView view = handle.heap().view;
        for (int field = 0; field < INTERNAL_FIELDS && handle.isObject(); field++) {
            long wrap = handle.heap().field(handle.address(), V8Heap.OBJECT_HEADER + field * WORD);
            for (int word = 0; word < WORDS_OF_WRAP && wrap % WORD == 0 && view.isMapped(wrap); word++) {
                long stream = view.readLong(wrap + (long) word * WORD);
                if (view.isMapped(stream)
                        && view.readLong(stream + STREAM_OWNER) == wrap
                        && List.of(UV_NAMED_PIPE, UV_TCP).contains(view.readInt(stream + STREAM_TYPE))) {
                    return Optional.of(view.readInt(stream + STREAM_DESCRIPTOR)).filter(number -> number >= 0);
                }
            }
        }
        return Optional.empty();
    }
}

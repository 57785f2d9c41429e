package dev.forensics.report.language.rust;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/**
 * The connection of a task of hyper's, on which most of Rust's web frameworks are built. A handler that has waited for
 * something goes on after its thread has read other connections, but hyper's dispatcher is then below it on the stack.
 */
final class HyperConnection {
    private static final int MOST_VALUES = 2000;

    private HyperConnection() {}

    static Optional<Integer> in(List<RustStacks.Level> levels) {
        return levels.stream()
                .filter(level -> level.frame().calls(name -> name.contains("hyper::proto::h1::dispatch::Dispatcher")))
                .flatMap(level -> level.variables().get().stream())
                .filter(variable -> variable.name().equals("self"))
                .flatMap(variable -> variable.value().flatMap(HyperConnection::socketOf).stream())
                .findFirst();
    }

    private static Optional<Integer> socketOf(RustValue self) {
        Deque<RustValue> open = new ArrayDeque<>();
        self.target()
                .or(() -> self.inner(RustValue::isPointer).flatMap(RustValue::target))
                .flatMap(dispatcher -> dispatcher.field("conn"))
                .flatMap(connection -> connection.field("io"))
                .flatMap(buffered -> buffered.field("io"))
                .ifPresent(open::add);
        for (int i = 0; i < MOST_VALUES && !open.isEmpty(); i++) {
            RustValue value = open.remove();
            if (value.type().name().equals("OwnedFd")) {
                return value.datum().signed(Integer.BYTES).map(Long::intValue);
            }
            open.addAll(value.isEnum() ? value.variant().stream().toList() : value.fields());
        }
        return Optional.empty();
    }
}

package dev.forensics.daemon.config;

import dev.forensics.linux.ForensicsException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** One YAML mapping. Every complaint names the file, the line and the key. */
final class Section {
    private final Path file;
    private final String prefix;
    private final Map<String, NodeTuple> entries = new LinkedHashMap<>();

    /** An absent or empty node is an empty section. */
    Section(Path file, String name, @Nullable Node node) {
        this.file = file;
        this.prefix = name.isEmpty() ? "" : name + ".";
        if (node instanceof MappingNode mapping) {
            for (NodeTuple entry : mapping.getValue()) {
                if (!(entry.getKeyNode() instanceof ScalarNode key)) {
                    throw error(entry.getKeyNode(), name, "a key must be a plain word.");
                }
                NodeTuple earlier = entries.put(key.getValue(), entry);
                if (earlier != null) {
                    throw error(
                            key.getValue(),
                            "it is also on line " + lineOf(earlier.getKeyNode()) + ". Keep one of them.");
                }
            }
        } else if (node != null && !node.getTag().equals(Tag.NULL)) {
            throw error(node, name, "expected entries of the form `key: value`, with a space after the colon.");
        }
    }

    static int lineOf(Node node) {
        return node.getStartMark().getLine() + 1;
    }

    Set<String> keys() {
        return entries.keySet();
    }

    boolean has(String key) {
        return entries.containsKey(key);
    }

    Section allowing(List<String> known) {
        for (String key : keys()) {
            if (!known.contains(key)) {
                throw error(
                        key,
                        "unknown key. "
                                + KeySpelling.nearest(key, known)
                                        .map(nearest -> "Did you mean " + nearest + "?")
                                        .orElse("The keys here are " + String.join(", ", known) + "."));
            }
        }
        return this;
    }

    Section section(String key) {
        NodeTuple entry = entries.get(key);
        return new Section(file, prefix + key, entry == null ? null : entry.getValueNode());
    }

    <T> Optional<T> value(String key, Function<String, T> parser) {
        return Optional.ofNullable(entries.get(key)).map(entry -> parse(key, entry.getValueNode(), parser));
    }

    boolean isList(String key) {
        NodeTuple entry = entries.get(key);
        return entry != null && entry.getValueNode() instanceof SequenceNode;
    }

    boolean isSection(String key) {
        NodeTuple entry = entries.get(key);
        return entry != null && entry.getValueNode() instanceof MappingNode;
    }

    /** A single value counts as a list of one. */
    <T> Optional<List<T>> list(String key, Function<String, T> parser) {
        return Optional.ofNullable(entries.get(key))
                .map(NodeTuple::getValueNode)
                .map(node -> node instanceof SequenceNode items ? items.getValue() : List.of(node))
                .map(nodes ->
                        nodes.stream().map(node -> parse(key, node, parser)).toList());
    }

    Optional<Path> path(String key) {
        return value(key, this::toPath);
    }

    /** A relative path starts at the directory of the file. */
    Path toPath(String text) {
        if (text.isBlank() || text.startsWith("~") || text.startsWith("$")) {
            throw new ForensicsException("write the path in full: ~ and variables are not expanded.");
        }
        return file.toAbsolutePath().resolveSibling(text).normalize();
    }

    private <T> T parse(String key, Node node, Function<String, T> parser) {
        if (!(node instanceof ScalarNode scalar)) {
            throw error(node, prefix + key, "expected a single value. Put text with braces or brackets in quotes.");
        }
        if (node.getTag().equals(Tag.NULL)) {
            throw error(key, "it has no value. Give one, or remove the key.");
        }
        try {
            return parser.apply(scalar.getValue());
        } catch (ForensicsException | InvalidPathException e) {
            throw error(node, prefix + key, String.valueOf(e.getMessage()));
        }
    }

    ForensicsException error(String key, String problem) {
        return error(Objects.requireNonNull(entries.get(key)).getKeyNode(), prefix + key, problem);
    }

    private ForensicsException error(Node node, String name, String problem) {
        return new ForensicsException(file + ":" + lineOf(node) + ": " + (name.isEmpty() ? "" : name + ": ") + problem);
    }
}

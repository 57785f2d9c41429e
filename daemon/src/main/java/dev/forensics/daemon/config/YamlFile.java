package dev.forensics.daemon.config;

import dev.forensics.daemon.host.Failures;
import dev.forensics.linux.ForensicsException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads a file as YAML nodes, which keep their line numbers and construct no objects. */
final class YamlFile {
    private static final int LARGEST_BYTES = 1 << 20;

    private YamlFile() {}

    static Section read(Path file) {
        LoaderOptions options = new LoaderOptions();
        options.setMergeOnCompose(true);
        options.setMaxAliasesForCollections(1000);
        try (InputStream input = Files.newInputStream(file)) {
            byte[] bytes = input.readNBytes(LARGEST_BYTES + 1);
            if (bytes.length > LARGEST_BYTES) {
                throw new ForensicsException(file + " is larger than 1 MiB, so it is hardly a configuration.");
            }
            Node root = null;
            for (Node document : new Yaml(options).composeAll(new UnicodeReader(new ByteArrayInputStream(bytes)))) {
                if (!document.getTag().equals(Tag.NULL)) {
                    if (root != null) {
                        throw new ForensicsException(file + ":" + Section.lineOf(document)
                                + ": a second YAML document begins here. Remove the --- before it.");
                    }
                    root = document;
                }
            }
            return new Section(file, "", root);
        } catch (IOException e) {
            throw Failures.cannot("read " + file, e);
        } catch (MarkedYAMLException e) {
            String problem = String.valueOf(e.getProblem());
            throw new ForensicsException(
                    file
                            + (e.getProblemMark() == null
                                    ? ""
                                    : ":" + (e.getProblemMark().getLine() + 1)) + ": this is not valid YAML: "
                            + (problem.contains("(TAB)") ? "indent with spaces, not tabs" : problem) + ".",
                    e);
        } catch (YAMLException e) {
            throw new ForensicsException(
                    file
                            + (e.getCause() instanceof CharacterCodingException
                                    ? " is not UTF-8 text. Save it as UTF-8."
                                    : " is not valid YAML: " + e.getMessage()),
                    e);
        }
    }
}

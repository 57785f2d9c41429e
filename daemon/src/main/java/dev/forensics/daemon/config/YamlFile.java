package dev.forensics.daemon.config;

import dev.forensics.daemon.host.Failures;
import dev.forensics.linux.ForensicsException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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
            StringWriter text = new StringWriter();
            new UnicodeReader(new ByteArrayInputStream(bytes)).transferTo(text);
            rejectNoBreakSpaces(file, text.toString().lines().toList());
            Node root = null;
            for (Node document : new Yaml(options).composeAll(new StringReader(YamlTabs.toSpaces(text.toString())))) {
                if (!document.getTag().equals(Tag.NULL)) {
                    if (root != null) {
                        throw new ForensicsException(file + ":" + Section.lineOf(document)
                                + ": a second YAML document begins here. Remove the --- before it.");
                    }
                    root = document;
                }
            }
            return new Section(file, "", root);
        } catch (CharacterCodingException e) {
            throw new ForensicsException(file + " is not UTF-8 text. Save it as UTF-8.", e);
        } catch (IOException e) {
            throw Failures.cannot("read " + file, e);
        } catch (MarkedYAMLException e) {
            String problem = String.valueOf(e.getProblem());
            throw new ForensicsException(
                    file
                            + (e.getProblemMark() == null
                                    ? ""
                                    : ":" + (e.getProblemMark().getLine() + 1)) + ": this is not valid YAML: "
                            + (problem.contains("(TAB)")
                                    ? "indent with spaces, not tabs"
                                    : problem.replaceFirst("\\. \\(Do not use .*", ""))
                            + ".",
                    e);
        } catch (YAMLException e) {
            throw new ForensicsException(file + " is not valid YAML: " + e.getMessage(), e);
        }
    }

    /** They come with text copied from a web page, look like spaces, and are none to YAML. */
    private static void rejectNoBreakSpaces(Path file, List<String> lines) {
        for (int index = 0; index < lines.size(); index++) {
            if (lines.get(index).split("#", 2)[0].contains("\u00a0")) {
                throw new ForensicsException(
                        file + ":" + (index + 1) + ": this line has a no-break space. Replace it with a plain one.");
            }
        }
    }
}

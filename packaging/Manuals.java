import dev.forensics.cli.CliMain;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.codegen.docgen.manpage.ManPageGenerator;

/** Usage: Manuals.java PAGE-DIRECTORY COMPLETION-FILE. Writes both from the commands' own annotations. */
final class Manuals {
    private Manuals() {}

    public static void main(String[] arguments) throws IOException {
        CommandLine forensics = CliMain.commandLine("");
        Files.writeString(Path.of(arguments[1]), AutoComplete.bash("forensics", forensics));
        System.exit(ManPageGenerator.generateManPage(
                new File(arguments[0]), null, new boolean[0], true, forensics.getCommandSpec()));
    }
}

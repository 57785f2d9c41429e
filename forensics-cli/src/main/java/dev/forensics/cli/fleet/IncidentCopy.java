package dev.forensics.cli.fleet;

import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.store.age.AgeException;
import dev.forensics.store.age.AgeHeader;
import dev.forensics.store.age.Identities;
import dev.forensics.store.age.Recipients;
import dev.forensics.trace.disk.NativeFile;
import java.io.BufferedInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.function.Supplier;

/**
 * A downloaded or decrypted incident, in a private file that has no name. The kernel frees it however this process
 * ends.
 */
public final class IncidentCopy implements AutoCloseable {
    private final NativeFile file;
    private final Recipients reader;

    private IncidentCopy(NativeFile file, Recipients reader) {
        this.file = file;
        this.reader = reader;
    }

    /** Closes the stream. With {@code salvages}, damage in an encrypted file only ends the copy. */
    public static IncidentCopy of(InputStream source, String name, Supplier<Identities> keys, boolean salvages) {
        try (InputStream in = new BufferedInputStream(source)) {
            Identities.Opened encrypted = AgeHeader.begins(in) ? keys.get().open(in, name) : null;
            if (encrypted != null && Scratch.ignoresTmpdir()) {
                throw new LocalFailure("cannot decrypt " + name + " to " + System.getenv("TMPDIR")
                        + ": it is missing or not writable; set TMPDIR to another directory");
            }
            NativeFile file = NativeFile.temporaryIn(Scratch.parent());
            try (OutputStream out = new FileOutputStream(file.path().toFile())) {
                if (encrypted == null) {
                    in.transferTo(out);
                } else {
                    Scratch.removeEvenAfterKill();
                    decrypt(encrypted, out, salvages);
                }
            } catch (IOException | RuntimeException e) {
                file.close();
                throw e;
            }
            return new IncidentCopy(file, encrypted == null ? Recipients.NONE : encrypted.reader());
        } catch (IOException e) {
            throw new LocalFailure(
                    "cannot copy " + name + " to " + Scratch.parent() + ": " + Words.reason(e)
                            + "; set TMPDIR to another directory",
                    e);
        }
    }

    private static void decrypt(Identities.Opened encrypted, OutputStream out, boolean salvages) throws IOException {
        try {
            encrypted.copyTo(out);
        } catch (AgeException e) {
            if (!salvages) {
                throw e;
            }
            Terminal.warn("only what comes before the damage can be decrypted");
        }
    }

    /** It works for this user's other processes too. */
    public Path path() {
        return Path.of(
                "/proc/" + ProcessHandle.current().pid() + "/fd/" + file.path().getFileName());
    }

    /** The public key of the identity that opened it, or none if it was not encrypted. */
    public Recipients reader() {
        return reader;
    }

    @Override
    public void close() {
        file.close();
    }
}

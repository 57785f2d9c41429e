package dev.forensics.store.age;

import com.exceptionfactory.jagged.FileKey;
import com.exceptionfactory.jagged.PayloadException;
import com.exceptionfactory.jagged.RecipientStanza;
import com.exceptionfactory.jagged.RecipientStanzaReader;
import com.exceptionfactory.jagged.UnsupportedRecipientStanzaException;
import com.exceptionfactory.jagged.framework.stream.StandardDecryptingChannelFactory;
import com.exceptionfactory.jagged.x25519.X25519KeyFactory;
import com.exceptionfactory.jagged.x25519.X25519RecipientStanzaReaderFactory;
import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.disk.Disk;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** The secret keys of some identity files. No message quotes a line of those. */
public final class Identities {
    private static final int LONGEST_FILE = 1 << 20;
    private static final int CHUNK_BYTES = 64 << 10;

    private record Key(RecipientStanzaReader reader, String recipient) {}

    private final List<Key> keys = new ArrayList<>();

    /** Each file is read once, so it may be a pipe. */
    public Identities(List<Path> files) {
        files.forEach(this::add);
    }

    private void add(Path file) {
        String text;
        try (InputStream in = Files.newInputStream(file)) {
            text = new String(in.readNBytes(LONGEST_FILE), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new ForensicsException("cannot read the identity " + file + ": " + Disk.reason(e), e);
        }
        if (text.startsWith(AgeHeader.MAGIC) || text.startsWith("-----BEGIN AGE")) {
            throw new ForensicsException(
                    "the identity " + file + " is itself encrypted; use --identity <(age --decrypt FILE)");
        }
        int before = keys.size();
        List<String> lines =
                text.replace("\uFEFF", "").lines().map(String::strip).toList();
        for (int i = 0; i < lines.size(); i++) {
            if (!lines.get(i).isEmpty() && !lines.get(i).startsWith("#")) {
                keys.add(parse(lines.get(i), file + ":" + (i + 1)));
            }
        }
        if (keys.size() == before) {
            throw new ForensicsException("the identity " + file + " holds no key; name a file that age-keygen wrote");
        }
    }

    private static Key parse(String line, String place) {
        try {
            SecretKeySpec secret = new SecretKeySpec(line.getBytes(StandardCharsets.US_ASCII), "X25519");
            return new Key(
                    X25519RecipientStanzaReaderFactory.newRecipientStanzaReader(line),
                    new X25519KeyFactory().translateKey(secret).toString());
        } catch (GeneralSecurityException | RuntimeException quotesTheKey) {
            throw new ForensicsException(place + ": expected a secret key as age-keygen writes it, which begins with"
                    + " AGE-SECRET-KEY-1; SSH and plugin keys are not supported");
        }
    }

    /** Reads the header. {@code name} is for messages. */
    public Opened open(InputStream encrypted, String name) {
        if (keys.isEmpty()) {
            throw new AgeException(name + " is encrypted; name its key with --identity FILE", false);
        }
        KeySearch search = new KeySearch();
        try {
            ReadableByteChannel plain = new StandardDecryptingChannelFactory()
                    .newDecryptingChannel(Channels.newChannel(encrypted), List.of(search));
            return new Opened(plain, name, search.recipient());
        } catch (ForensicsException fromTheStream) {
            throw fromTheStream;
        } catch (GeneralSecurityException | IOException | RuntimeException e) {
            throw search.hasFailed
                    ? new AgeException(
                            name + " was not encrypted to this identity; name another with --identity", false)
                    : new AgeException(name + " is damaged: its age header is not valid; fetch it again", true);
        }
    }

    /** Tries each key, and remembers the one that fits. */
    private final class KeySearch implements RecipientStanzaReader {
        private @Nullable Key found;
        private boolean hasFailed;

        @Override
        public FileKey getFileKey(Iterable<RecipientStanza> stanzas) throws GeneralSecurityException {
            for (Key key : keys) {
                try {
                    FileKey fileKey = key.reader().getFileKey(stanzas);
                    found = key;
                    return fileKey;
                } catch (UnsupportedRecipientStanzaException expected) {
                    // Another may fit.
                }
            }
            hasFailed = true;
            throw new UnsupportedRecipientStanzaException("no key fits");
        }

        Recipients recipient() {
            return found == null ? Recipients.NONE : new Recipients(List.of(found.recipient()));
        }
    }

    /** A file whose key has been found. */
    public static final class Opened {
        private final ReadableByteChannel plain;
        private final String name;
        private final Recipients reader;

        private Opened(ReadableByteChannel plain, String name, Recipients reader) {
            this.plain = plain;
            this.name = name;
            this.reader = reader;
        }

        /** The public key of the identity that opened it. */
        public Recipients reader() {
            return reader;
        }

        /** Writes only what is authentic. After damage, that is all that came before it. */
        public void copyTo(OutputStream out) throws IOException {
            ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES);
            long written = 0;
            try {
                // The library reports the end also for a read that has brought the last bytes.
                for (boolean hasMore = true; hasMore; written += chunk.position()) {
                    hasMore = plain.read(chunk.clear()) >= 0;
                    out.write(chunk.array(), 0, chunk.position());
                }
            } catch (PayloadException e) {
                throw new AgeException(
                        name + " is damaged: it is cut off or changed after byte " + written
                                + "; fetch it again, or try `forensics replay --salvage`",
                        true);
            }
        }
    }
}

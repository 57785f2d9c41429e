package dev.forensics.store.age;

import com.exceptionfactory.jagged.RecipientStanzaWriter;
import com.exceptionfactory.jagged.framework.stream.StandardEncryptingChannelFactory;
import com.exceptionfactory.jagged.x25519.X25519RecipientStanzaWriterFactory;
import dev.forensics.linux.ForensicsException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The public keys that a file is encrypted to. Any one of their identities opens it. */
public record Recipients(List<String> keys) {
    public static final Recipients NONE = new Recipients(List.of());

    private static final int MOST_KEYS = 64;

    public Recipients {
        keys = keys.stream().distinct().toList();
        if (keys.size() > MOST_KEYS) {
            throw new ForensicsException("a file can have at most " + MOST_KEYS + " recipients. Name fewer.");
        }
    }

    /** Tries the key, so that it cannot fail when a crash is sealed. No message quotes it: it may be a secret. */
    public static String parseKey(String text) {
        String key = text.strip().toLowerCase(Locale.ROOT);
        if (key.contains("age-secret-key")) {
            throw new ForensicsException(
                    "this is a secret key, which does not belong here. `age-keygen -y FILE` prints its public key.");
        }
        try {
            if (key.matches("age1[0-9a-z]{58}")) {
                new Recipients(List.of(key))
                        .encrypting(OutputStream.nullOutputStream())
                        .close();
                return key;
            }
        } catch (IOException | IllegalArgumentException e) {
            throw new ForensicsException("this public key has a wrong character. Copy it again.", e);
        }
        throw new ForensicsException("expected one public key as age-keygen prints it: age1 and 58 more characters."
                + " SSH and plugin keys are not supported.");
    }

    public Recipients and(Recipients others) {
        return new Recipients(Stream.concat(keys.stream(), others.keys.stream()).toList());
    }

    public boolean isEmpty() {
        return keys.isEmpty();
    }

    /** Closing the result ends the file, and closes {@code out}. */
    public OutputStream encrypting(OutputStream out) throws IOException {
        try {
            List<RecipientStanzaWriter> writers = new ArrayList<>();
            for (String key : keys) {
                writers.add(X25519RecipientStanzaWriterFactory.newRecipientStanzaWriter(key));
            }
            return Channels.newOutputStream(
                    new StandardEncryptingChannelFactory().newEncryptingChannel(Channels.newChannel(out), writers));
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot encrypt: " + e.getMessage(), e);
        }
    }

    public byte[] encrypt(byte[] plain) {
        ByteArrayOutputStream encrypted = new ByteArrayOutputStream();
        try (OutputStream out = encrypting(encrypted)) {
            out.write(plain);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return encrypted.toByteArray();
    }
}

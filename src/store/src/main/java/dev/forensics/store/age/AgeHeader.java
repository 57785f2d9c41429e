package dev.forensics.store.age;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Tells an encrypted file by its content, since names change on the way. */
public final class AgeHeader {
    public static final String SUFFIX = ".age";

    static final String MAGIC = "age-encryption.org/";

    private AgeHeader() {}

    /** Leaves the stream, which must support marks, where it was. */
    public static boolean begins(InputStream in) throws IOException {
        in.mark(MAGIC.length());
        byte[] start = in.readNBytes(MAGIC.length());
        in.reset();
        return MAGIC.equals(new String(start, StandardCharsets.US_ASCII));
    }
}

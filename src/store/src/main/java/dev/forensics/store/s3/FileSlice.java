package dev.forensics.store.s3;

import dev.forensics.trace.disk.DataFile;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;

/** A part of a file, which can be read again for each try and is never held in memory. */
public record FileSlice(DataFile file, long start, long length) {
    private static final int BUFFER_BYTES = 64 << 10;

    InputStream open() {
        return new BufferedInputStream(
                new InputStream() {
                    private long done;

                    @Override
                    public int read() throws IOException {
                        byte[] one = new byte[1];
                        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
                    }

                    @Override
                    public int read(byte[] into, int offset, int wanted) throws IOException {
                        if (done == length) {
                            return -1;
                        }
                        int count = (int) Math.min(wanted, length - done);
                        file.read(start + done, into, offset, count);
                        done += count;
                        return count;
                    }
                },
                BUFFER_BYTES);
    }

    /** As the header Content-MD5 has it. */
    static String md5(InputStream content) throws IOException {
        try {
            MessageDigest digest = MessageDigest.getInstance("MD5");
            content.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
            return Base64.getEncoder().encodeToString(digest.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}

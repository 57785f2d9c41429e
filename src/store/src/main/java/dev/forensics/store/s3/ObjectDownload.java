package dev.forensics.store.s3;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;

/** An object's bytes. A connection that breaks is taken up again, and never passes for the object's end. */
final class ObjectDownload extends InputStream {
    private static final int MOST_BREAKS_IN_A_ROW = 3;

    private final Bucket bucket;
    private final String key;
    private final String etag;
    private final long size;
    private ResponseInputStream<GetObjectResponse> body;
    private long position;

    ObjectDownload(Bucket bucket, String key) {
        this.bucket = bucket;
        this.key = key;
        this.body = bucket.call(
                key, s3 -> s3.getObject(get -> get.bucket(bucket.name()).key(key)));
        this.etag = body.response().eTag();
        this.size =
                body.response().contentLength() == null ? -1 : body.response().contentLength();
    }

    @Override
    public int read() {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] into, int offset, int length) {
        for (int breaks = 1; position != size; breaks++) {
            try {
                int count = body.read(into, offset, length);
                if (count < 0 && position < size) {
                    throw new EOFException("the connection ended early");
                }
                position += Math.max(0, count);
                return count;
            } catch (IOException | SdkException e) {
                if (breaks == MOST_BREAKS_IN_A_ROW) {
                    throw bucket.explain(e, key);
                }
                body.abort();
                body = bucket.call(
                        key,
                        s3 -> s3.getObject(get ->
                                get.bucket(bucket.name()).key(key).ifMatch(etag).range("bytes=" + position + "-")));
            }
        }
        return -1;
    }

    /** Closing in the usual way might read the rest first. */
    @Override
    public void close() {
        body.abort();
    }
}

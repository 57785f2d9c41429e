package dev.forensics.cli.fleet;

import dev.forensics.linux.ForensicsException;
import dev.forensics.store.fleet.RemoteIncident;
import dev.forensics.store.s3.Bucket;
import dev.forensics.store.s3.S3Url;
import dev.forensics.store.s3.StoreAccess;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** The store that the {@code AWS_*} variables name. */
public final class Buckets {
    private Buckets() {}

    static Bucket open(S3Url url) {
        return new Bucket(url.bucket(), StoreAccess.FROM_ENVIRONMENT);
    }

    public static void requireKey(S3Url url) {
        if (url.key().isEmpty()) {
            throw new ForensicsException(url + " is a bucket, not an incident; 'forensics list' shows what it holds");
        }
    }

    public static InputStream read(S3Url url) {
        requireKey(url);
        Bucket bucket = open(url);
        return new BufferedInputStream(bucket.read(url.key())) {
            @Override
            public void close() throws IOException {
                try (bucket) {
                    super.close();
                }
            }
        };
    }

    public static RemoteIncident find(S3Url url) {
        try (Bucket bucket = open(url)) {
            return RemoteIncident.find(bucket, url.key())
                    .orElseThrow(() -> new ForensicsException(
                            "there is no incident " + url + "; 'forensics list' shows what a prefix holds"));
        }
    }

    public static List<RemoteIncident> list(S3Url url) {
        try (Bucket bucket = open(url)) {
            return RemoteIncident.under(bucket, url);
        }
    }

    /** The incident goes last, so that a second try finds what the first has left. */
    public static void delete(S3Url url, RemoteIncident incident) {
        try (Bucket bucket = open(url)) {
            incident.beside().forEach(object -> bucket.delete(object.key()));
            bucket.delete(incident.key());
        }
    }
}

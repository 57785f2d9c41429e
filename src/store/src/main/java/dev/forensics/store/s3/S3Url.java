package dev.forensics.store.s3;

import dev.forensics.linux.ForensicsException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An object or a prefix. The key may be empty, and has no slash at either end. */
public record S3Url(String bucket, String key) {
    private static final String SCHEME = "s3://";

    public static boolean isOne(String text) {
        return text.regionMatches(true, 0, SCHEME, 0, SCHEME.length());
    }

    public static S3Url parse(String text) {
        Matcher parts = Pattern.compile("(?i)s3://([a-z0-9][\\w.-]{1,253}[a-z0-9])(?:/+(\\P{Cc}*?)/*)?")
                .matcher(text.strip());
        if (!parts.matches() || text.matches(".*/\\.\\.?(/.*)?")) {
            // A URL with a password is not repeated.
            throw new ForensicsException(
                    "expected a URL such as s3://bucket/prefix" + (text.contains("@") ? "." : ", not " + text + "."));
        }
        return new S3Url(parts.group(1), parts.group(2) == null ? "" : parts.group(2));
    }

    /** What the keys below it begin with. */
    public String folder() {
        return key.isEmpty() ? "" : key + "/";
    }

    public S3Url withKey(String other) {
        return new S3Url(bucket, other);
    }

    public String fileName() {
        return key.substring(key.lastIndexOf('/') + 1);
    }

    @Override
    public String toString() {
        return SCHEME + bucket + (key.isEmpty() ? "" : "/" + key);
    }
}

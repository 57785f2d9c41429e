package dev.forensics.store.s3;

import dev.forensics.linux.ForensicsException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * How to reach a store. What is null comes from the {@code AWS_*} variables and files.
 *
 * @param bytesPerSecond the limit on what is sent
 */
public record StoreAccess(@Nullable URI endpoint, @Nullable String region, long bytesPerSecond) {
    public static final long UNLIMITED = Long.MAX_VALUE;
    public static final StoreAccess FROM_ENVIRONMENT = new StoreAccess(null, null, UNLIMITED);

    public static URI parseEndpoint(String text) {
        if (text.contains("@")) {
            throw new ForensicsException(
                    "an endpoint holds no credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead.");
        }
        try {
            URI uri = new URI(text.strip().replaceFirst("/+$", ""));
            String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
            if (scheme.matches("https?")
                    && uri.getHost() != null
                    && uri.getPort() <= 65_535
                    && uri.getQuery() == null
                    && uri.getFragment() == null) {
                return new URI(scheme + ":" + uri.getRawSchemeSpecificPart());
            }
        } catch (URISyntaxException expected) {
            // It gets the same advice.
        }
        throw new ForensicsException("expected an endpoint such as https://store.example:9000, not " + text + ".");
    }

    public static String parseRegion(String text) {
        if (!text.strip().matches("[A-Za-z0-9][\\w-]{0,62}")) {
            throw new ForensicsException("expected a region such as eu-west-1, not " + text + ".");
        }
        return text.strip();
    }
}

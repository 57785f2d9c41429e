package dev.forensics.store.s3;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.disk.Disk;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.profiles.ProfileFile;
import software.amazon.awssdk.profiles.ProfileFileSystemSetting;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.DefaultAwsRegionProviderChain;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

/** Sets the SDK up so that it suits other stores as well as Amazon's. */
final class S3Clients {
    private S3Clients() {}

    /** Null for Amazon's own. */
    static @Nullable URI endpoint(StoreAccess access) {
        return access.endpoint() != null
                ? access.endpoint()
                : variable("AWS_ENDPOINT_URL_S3")
                        .or(() -> variable("AWS_ENDPOINT_URL"))
                        .or(() -> inProfile("endpoint_url"))
                        .map(StoreAccess::parseEndpoint)
                        .orElse(null);
    }

    static S3Client create(StoreAccess access, @Nullable URI endpoint, AwsCredentialsProvider credentials) {
        SdkHttpClient http = UrlConnectionHttpClient.builder()
                .connectionTimeout(Duration.ofSeconds(5))
                .socketTimeout(Duration.ofSeconds(60))
                .build();
        S3ClientBuilder builder = S3Client.builder()
                .httpClient(
                        access.bytesPerSecond() == StoreAccess.UNLIMITED
                                ? http
                                : new ThrottledHttpClient(http, access.bytesPerSecond()))
                .credentialsProvider(() -> {
                    try {
                        return credentials.resolveCredentials();
                    } catch (SdkException e) {
                        throw new StoreException(
                                StoreException.Kind.OTHER,
                                "found no credentials for the store; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY,"
                                        + " or AWS_PROFILE",
                                e);
                    }
                })
                .region(region(access, endpoint))
                // Many stores know neither trailing checksums nor signed chunks. Content-MD5 guards what is sent.
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .serviceConfiguration(s3 -> s3.chunkedEncodingEnabled(false));
        return (endpoint == null
                        ? builder.crossRegionAccessEnabled(true)
                        : builder.endpointOverride(endpoint).forcePathStyle(true))
                .build();
    }

    /** Only for Amazon's own store is it worth asking the instance where it runs. */
    private static Region region(StoreAccess access, @Nullable URI endpoint) {
        Optional<Region> named = Optional.ofNullable(access.region())
                .or(() -> variable("AWS_REGION"))
                .or(() -> variable("AWS_DEFAULT_REGION"))
                .or(() -> inProfile("region"))
                .map(StoreAccess::parseRegion)
                .map(Region::of);
        try {
            return named.orElseGet(
                    () -> endpoint == null ? new DefaultAwsRegionProviderChain().getRegion() : Region.US_EAST_1);
        } catch (SdkException unknown) {
            return Region.US_EAST_1;
        }
    }

    private static Optional<String> variable(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isBlank());
    }

    private static Optional<String> inProfile(String property) {
        try {
            return ProfileFile.defaultProfileFile()
                    .profile(ProfileFileSystemSetting.AWS_PROFILE.getStringValueOrThrow())
                    .flatMap(profile -> profile.property(property));
        } catch (RuntimeException e) {
            throw new ForensicsException("cannot read the AWS config or credentials file: " + Disk.reason(e), e);
        }
    }
}

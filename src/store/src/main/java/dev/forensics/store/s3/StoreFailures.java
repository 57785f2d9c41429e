package dev.forensics.store.s3;

import dev.forensics.store.s3.StoreException.Kind;
import dev.forensics.trace.disk.Disk;
import java.net.UnknownHostException;
import java.util.Objects;
import software.amazon.awssdk.awscore.exception.AwsServiceException;

/** Words the SDK's exceptions. A line holds no request id, so a failure that lasts reads the same each time. */
final class StoreFailures {
    private StoreFailures() {}

    /** {@code store} is such as "the store at URL". */
    static StoreException explain(Exception failure, String store, S3Url object) {
        if (failure instanceof AwsServiceException refusal) {
            return explainRefusal(refusal, store, object);
        }
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        String reason = root instanceof UnknownHostException ? "its name is unknown" : Disk.reason(root);
        return new StoreException(
                Kind.UNREACHABLE,
                "cannot reach " + store + ": " + reason + "; check the endpoint, and that the store is up",
                failure);
    }

    private static StoreException explainRefusal(AwsServiceException refusal, String store, S3Url object) {
        int status = refusal.statusCode();
        String code = Objects.requireNonNullElse(
                refusal.awsErrorDetails() == null
                        ? null
                        : refusal.awsErrorDetails().errorCode(),
                "HTTP " + status);
        Kind kind = switch (code) {
            case "NoSuchKey" -> Kind.NO_OBJECT;
            case "NoSuchUpload", "InvalidPart", "InvalidPartOrder", "EntityTooSmall" -> Kind.UPLOAD_LOST;
            // A part is refused before it is sent, and so without a reason. Starting over gives one.
            case "HTTP 404" -> Kind.UPLOAD_LOST;
            case "ConditionalRequestConflict" -> Kind.EXISTS;
            default -> status == 412 ? Kind.EXISTS : status == 501 ? Kind.NOT_IMPLEMENTED : Kind.OTHER;
        };
        String line = switch (code) {
            case "NoSuchKey" -> "there is no object " + object + "; 'forensics list' shows what a prefix holds";
            case "NoSuchBucket" -> store + " has no bucket " + object.bucket() + "; create it, or correct the URL";
            case "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken" ->
                store + " rejects the credentials (" + code
                        + "); check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the profile";
            case "RequestTimeTooSkewed" -> store + " finds this machine's clock wrong; set the time";
            case "AuthorizationHeaderMalformed", "PermanentRedirect" ->
                store + " has the bucket " + object.bucket() + " in another region; set the region";
            default ->
                status == 401 || status == 403
                        ? store + " denies access to the bucket " + object.bucket() + " (" + code
                                + "); check the credentials, their permissions and the bucket's name"
                        : store + " has failed a request for the bucket " + object.bucket() + " (" + code + ")";
        };
        return new StoreException(kind, line, refusal);
    }
}

package dev.forensics.daemon.config;

import dev.forensics.linux.Units;
import dev.forensics.store.s3.S3Url;
import dev.forensics.store.s3.StoreAccess;

/** The {@code incidents.upload} section. */
public record UploadPolicy(S3Url url, StoreAccess access) {
    String describe() {
        return "upload to " + url
                + (access.endpoint() == null ? "" : " at " + access.endpoint())
                + (access.region() == null ? "" : " in " + access.region())
                + (access.bytesPerSecond() == StoreAccess.UNLIMITED
                        ? ""
                        : " with at most " + Units.formatBytes(access.bytesPerSecond()) + "/s");
    }
}

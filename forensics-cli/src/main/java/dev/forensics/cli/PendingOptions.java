package dev.forensics.cli;

import dev.forensics.linux.ForensicsException;
import dev.forensics.store.age.Recipients;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The options of {@code report --pending}. */
final class PendingOptions {
    @Option(
            names = "--pending",
            description = "Take INCIDENT as s3://BUCKET/PREFIX, and write the report beside each that lacks one.")
    boolean isSet;

    @Option(
            names = "--encrypt-to",
            paramLabel = "KEY",
            converter = Converters.PublicKey.class,
            description = "With --pending: encrypt the reports also to this public key. May be repeated.")
    List<String> keys = new ArrayList<>();

    @Option(names = "--retry", description = "With --pending: also try the incidents that have failed three times.")
    boolean retries;

    void requireConsistent() {
        if (!isSet && (retries || !keys.isEmpty())) {
            throw new ForensicsException("--encrypt-to and --retry are only for --pending");
        }
    }

    Recipients recipients() {
        return new Recipients(keys);
    }
}

package dev.forensics.tests.daemon;

import static org.awaitility.Awaitility.await;

import dev.forensics.tests.language.LanguageSetup;
import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Object;

/** A real S3-compatible store on loopback. Its user {@code node} may only write, and {@code analyst} also read. */
final class RunningSeaweed {
    static final String BUCKET = "fleet";

    final int port = Native.freePort();
    final S3Client admin;

    RunningSeaweed(Workbench bench) throws IOException {
        Path home = Files.createDirectory(bench.directory.resolve("seaweed"));
        Files.writeString(home.resolve("users.json"), """
                {"identities": [
                  {"name": "admin", "credentials": [{"accessKey": "admin", "secretKey": "admin-secret"}],
                   "actions": ["Admin", "Read", "List", "Write"]},
                  {"name": "node", "credentials": [{"accessKey": "node", "secretKey": "node-secret"}],
                   "actions": ["Write"]},
                  {"name": "analyst", "credentials": [{"accessKey": "analyst", "secretKey": "analyst-secret"}],
                   "actions": ["Read", "List", "Write"]}]}
                """);
        List<String> command = new ArrayList<>(List.of(
                LanguageSetup.install("seaweedfs").resolve("bin/weed").toString(),
                "-logtostderr=true",
                "server",
                "-dir=" + home,
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-master.peers=none",
                "-master.volumeSizeLimitMB=1024",
                "-volume.max=30",
                "-volume.preStopSeconds=0",
                "-filer.localSocket=" + home.resolve("filer.sock"),
                "-s3",
                "-s3.localSocket=" + home.resolve("s3.sock"),
                "-s3.config=" + home.resolve("users.json"),
                "-s3.port.iceberg=0",
                "-s3.port=" + port,
                "-s3.port.grpc=" + Native.freePort()));
        for (String server : List.of("master", "volume", "filer")) {
            command.add("-" + server + ".port=" + Native.freePort());
            command.add("-" + server + ".port.grpc=" + Native.freePort());
        }
        bench.start(command, home.resolve("log"));
        admin = S3Client.builder()
                .endpointOverride(URI.create("http://127.0.0.1:" + port))
                .forcePathStyle(true)
                .region(Region.US_EAST_1)
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .serviceConfiguration(s3 -> s3.chunkedEncodingEnabled(false))
                .credentialsProvider(() -> AwsBasicCredentials.create("admin", "admin-secret"))
                .build();
        await().atMost(Duration.ofMinutes(2))
                .ignoreExceptions()
                .untilAsserted(() -> admin.createBucket(create -> create.bucket(BUCKET)));
        await().atMost(Duration.ofMinutes(2)).ignoreExceptions().untilAsserted(() -> put("ready", new byte[1]));
    }

    /** For {@code env}. It leaves the SDK no other place to look, and no other host to ask. */
    static List<String> environment(int port, String user, String secret) {
        List<String> words = new ArrayList<>(List.of("env"));
        System.getenv().keySet().stream()
                .filter(name -> name.matches("(?i)AWS_.*|.*_proxy"))
                .forEach(name -> words.addAll(List.of("-u", name)));
        words.addAll(List.of(
                "AWS_EC2_METADATA_DISABLED=true",
                "AWS_ENDPOINT_URL=http://127.0.0.1:" + port,
                "AWS_CONFIG_FILE=aws-config",
                "AWS_SHARED_CREDENTIALS_FILE=aws-credentials"));
        if (!user.isEmpty()) {
            words.addAll(List.of("AWS_ACCESS_KEY_ID=" + user, "AWS_SECRET_ACCESS_KEY=" + secret));
        }
        return words;
    }

    void put(String key, byte[] content) {
        admin.putObject(put -> put.bucket(BUCKET).key(key), RequestBody.fromBytes(content));
    }

    byte[] get(String key) {
        return admin.getObjectAsBytes(get -> get.bucket(BUCKET).key(key)).asByteArray();
    }

    List<String> keys(String prefix) {
        return admin.listObjectsV2Paginator(list -> list.bucket(BUCKET).prefix(prefix)).contents().stream()
                .map(S3Object::key)
                .toList();
    }
}

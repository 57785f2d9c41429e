package dev.forensics.store.age;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Against the stock {@code age}. */
class AgeTest {
    private static final int CHUNK = 65_536;
    private static final int TAG = 16;

    @TempDir
    static Path directory;

    private static String first;
    private static String second;

    private static byte[] run(String command) throws Exception {
        Process process = new ProcessBuilder("sh", "-c", command)
                .directory(directory.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        byte[] output = process.getInputStream().readAllBytes();
        assertThat(process.waitFor()).as(command).isZero();
        return output;
    }

    private static String newKey(String file) throws Exception {
        return Recipients.parseKey(
                new String(run("age-keygen -o " + file + " && age-keygen -y " + file), StandardCharsets.US_ASCII));
    }

    @BeforeAll
    static void makeKeys() throws Exception {
        first = newKey("first");
        second = newKey("second");
    }

    private static Identities identities(String... files) {
        return new Identities(Arrays.stream(files).map(directory::resolve).toList());
    }

    private static byte[] decrypt(byte[] encrypted, String... files) throws IOException {
        ByteArrayOutputStream plain = new ByteArrayOutputStream();
        identities(files).open(new ByteArrayInputStream(encrypted), "it").copyTo(plain);
        return plain.toByteArray();
    }

    private static byte[] random(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    /** The format ends a file differently at a full chunk, and the library reads the header with the first chunk. */
    @ParameterizedTest
    @ValueSource(ints = {1, CHUNK - 185, CHUNK - 184, CHUNK - 183, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK, 300_000})
    void eachReadsWhatTheOtherWrites(int size) throws Exception {
        byte[] plain = random(size);
        Files.write(directory.resolve("plain"), plain);
        Files.write(directory.resolve("ours"), new Recipients(List.of(first, second)).encrypt(plain));

        assertThat(run("age -d -i first ours")).isEqualTo(plain);
        assertThat(run("age -d -i second ours")).isEqualTo(plain);
        assertThat(decrypt(run("age -r " + second + " plain"), "first", "second"))
                .isEqualTo(plain);
    }

    @Test
    void onlyTheKeyThatFitsIsTheReader() {
        byte[] encrypted = new Recipients(List.of(second)).encrypt(random(9));

        assertThat(identities("first", "second")
                        .open(new ByteArrayInputStream(encrypted), "it")
                        .reader()
                        .keys())
                .containsExactly(second);
        assertThatThrownBy(() -> decrypt(encrypted, "first")).hasMessageContaining("not encrypted to this identity");
        assertThatThrownBy(() -> decrypt(encrypted)).hasMessageContaining("it is encrypted");
    }

    @Test
    void noCutAndNoChangePassesForAWholeFile() {
        byte[] whole = new Recipients(List.of(first)).encrypt(random(3 * CHUNK));
        int header = whole.length - 3 * (CHUNK + TAG);
        for (int at : new int[] {20, header - 20, header - 1, header, header + CHUNK + TAG, whole.length - 1}) {
            byte[] changed = whole.clone();
            changed[at] ^= 1;
            for (byte[] damaged : List.of(changed, Arrays.copyOf(whole, at))) {
                assertThatThrownBy(() -> decrypt(damaged, "first"), "at %d", at).hasMessageContaining("it is damaged");
            }
        }
    }

    @Test
    void anIdentityMayComeFromWindowsAndIsNeverQuoted() throws Exception {
        String text = Files.readString(directory.resolve("first"));
        Files.writeString(directory.resolve("windows"), "\uFEFF" + text.replace("\n", "\r\n"));
        Files.writeString(directory.resolve("cut"), text.substring(0, text.length() - 4));

        assertThat(decrypt(new Recipients(List.of(first)).encrypt(random(9)), "windows"))
                .isEqualTo(random(9));
        assertThatThrownBy(() -> identities("cut"))
                .hasMessageContaining("cut:3: expected a secret key")
                .hasMessageNotContaining(text.substring(text.length() - 30, text.length() - 10))
                .hasNoCause();
    }
}

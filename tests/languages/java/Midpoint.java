import java.io.File;
import java.io.IOException;

/** Waits for the test's checkpoint. Without CPUID faulting, only what follows the JVM's start can be replayed. */
final class Midpoint {
    static void pass() throws IOException, InterruptedException {
        File sign = new File("midpoint-reached");
        sign.createNewFile();
        while (sign.exists()) {
            Thread.sleep(20);
        }
    }
}

package dev.forensics.tests.workloads;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;

/** php-fpm with opcache, asked in FastCGI. */
final class PhpFpm extends WebPool {
    private static final char BEGIN_REQUEST = 1;
    private static final char END_REQUEST = 3;
    private static final char PARAMS = 4;
    private static final char STDIN = 5;
    private static final char STDOUT = 6;
    private static final String AS_RESPONDER = "\0\1\0\0\0\0\0\0";
    private static final int HEADER_SIZE = 8;

    PhpFpm(Path work) {
        super("php-fpm", work);
    }

    private static String frame(char type, String content) {
        return "\1" + type + "\0\1" + (char) (content.length() >> 8) + (char) (content.length() & 0xff) + "\0\0"
                + content;
    }

    /** In the form that takes any length. */
    private static String pair(String name, String value) {
        return (char) name.length() + "\200\0" + (char) (value.length() >> 8) + (char) (value.length() & 0xff) + name
                + value;
    }

    @Override
    String fetch(String page) throws IOException {
        String parameters = pair("REQUEST_METHOD", "GET") + pair("SCRIPT_FILENAME", work + "/site/" + page);
        String request =
                frame(BEGIN_REQUEST, AS_RESPONDER) + frame(PARAMS, parameters) + frame(PARAMS, "") + frame(STDIN, "");
        try (TextConnection php = new TextConnection(port)) {
            php.sendBytes(request.getBytes(ISO_8859_1));
            StringBuilder reply = new StringBuilder();
            for (String header = php.text(HEADER_SIZE);
                    header.charAt(1) != END_REQUEST;
                    header = php.text(HEADER_SIZE)) {
                reply.append(php.text(header.charAt(4) << 8 | header.charAt(5)));
                assertThat(header.charAt(1)).as("the kind of %s", reply).isEqualTo(STDOUT);
                php.text(header.charAt(6));
            }
            assertThat(reply).as("a success").doesNotContain("Status:");
            return reply.toString();
        }
    }
}

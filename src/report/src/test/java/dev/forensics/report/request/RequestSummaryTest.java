package dev.forensics.report.request;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RequestSummaryTest {
    private static final String HTTP = "GET /price?id=7 HTTP/1.1\r\nHost: shop\r\n\r\n";
    private static final String RESP = "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$9\r\ntwo words\r\n";
    private static final String QUERY = "Q\0\0\0\30SELECT \"a\"\n  FROM t\0";
    private static final String PARSE = "P\0\0\0\23s1\0SELECT $1\0\0\0S\0\0\0\4";
    private static final String STARTUP = "\0\0\0\40\0\3\0\0user\0ann\0database\0shop\0\0";

    private static String summary(String input, int kept) {
        return RequestSummary.of(Arrays.copyOf(input.getBytes(StandardCharsets.ISO_8859_1), kept), input.length())
                .map(found -> found.protocol() + ": " + found.text())
                .orElse("none");
    }

    private static String summary(String input) {
        return summary(input, input.length());
    }

    @Test
    void http() {
        assertThat(summary(HTTP)).isEqualTo("http: GET /price?id=7");
        assertThat(summary(HTTP, 10)).isEqualTo("http: GET /price...");
        assertThat(summary("GET /\033[2J HTTP/1.0\n")).isEqualTo("http: GET /\\x1b[2J");
    }

    @Test
    void resp() {
        assertThat(summary(RESP)).isEqualTo("resp: SET k \"two words\"");
        assertThat(summary(RESP, 27)).isEqualTo("resp: SET k two...");
        assertThat(summary(RESP, 13)).isEqualTo("resp: SET ...");
        assertThat(summary(RESP + RESP)).endsWith("words\" (and more in the same input)");
    }

    @Test
    void postgresql() {
        assertThat(summary(QUERY)).isEqualTo("postgresql: SELECT \"a\" FROM t");
        assertThat(summary(QUERY, 11)).isEqualTo("postgresql: SELECT...");
        assertThat(summary(PARSE)).isEqualTo("postgresql: SELECT $1");
        assertThat(summary("B\0\0\0\16\0s1\0\0\0\0\0\0\0")).isEqualTo("postgresql: bind the prepared statement \"s1\"");
        assertThat(summary(STARTUP)).isEqualTo("postgresql: startup user=ann database=shop");
    }

    @Test
    void whatOnlyResemblesAProtocolIsNone() {
        for (String input :
                List.of("", "GET key\r\n", "GET /key", "PUT 5 23\n", "QUIT now\r\n", "*2\r\n:1\r\n:2\r\n")) {
            assertThat(summary(input)).as(input).isEqualTo("none");
        }
    }

    @Test
    void anyDamagedOrCutRequestGivesOneLineOfPrintableText() {
        Random random = new Random(1);
        for (String input : List.of(HTTP, RESP, QUERY, PARSE, STARTUP)) {
            for (int round = 0; round < 4000; round++) {
                char[] damaged = input.toCharArray();
                damaged[random.nextInt(damaged.length)] = (char) random.nextInt(256);
                assertThat(summary(new String(damaged), random.nextInt(damaged.length + 1)))
                        .matches("[ -~]+");
            }
        }
    }
}

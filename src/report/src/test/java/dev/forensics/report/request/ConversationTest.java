package dev.forensics.report.request;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.events.DecodedEvent;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ConversationTest {
    private static final String TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    private static final String GET = "GET /price?id=7 HTTP/1.1\r\nHost: shop\r\n\r\n";
    private static final String POST = "POST /a HTTP/1.1\r\nTraceParent: " + TRACE
            + "\r\nCookie: k=secret\r\ncontent-length: 22\r\n\r\nGET /body HTTP/1.1\r\n\r\n";
    private static final String CHUNKED =
            "PUT /b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3;x=y\r\nid=\r\na\r\n0123456789\r\n0\r\nEnd: 1\r\n\r\n";
    private static final String OK = "HTTP/1.1 200 OK\r\n\r\n";
    private static final String RESP = "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$9\r\ntwo words\r\n";
    private static final String QUERY = message('Q', "SELECT \"a\"\n  FROM t\0");
    private static final String PARSE = message('P', "s1\0SELECT $1, $2\0\0\0") + message('S', "");
    private static final String BIND = message('B', "\0s1\0\0\0\0\2\0\0\0\3ann\377\377\377\377\0\0")
            + message('E', "\0\0\0\0\0")
            + message('S', "");
    private static final String STARTUP = "\0\0\0\40\0\3\0\0user\0ann\0database\0shop\0\0";
    private static final DecodedEvent CALL = ConnectionCallsTest.call("read", 7, "tcp", "in", "");

    private static String message(char kind, String fields) {
        return kind + "\0\0\0" + (char) (fields.length() + Integer.BYTES) + fields;
    }

    private static Transfer in(String text) {
        return new Transfer(CALL, false, text, text.length());
    }

    private static Transfer cut(String text, int kept) {
        return new Transfer(CALL, false, text.substring(0, kept), text.length());
    }

    private static Transfer out(String text) {
        return new Transfer(CALL, true, text, text.length());
    }

    private static String summary(String evidence, Transfer... transfers) {
        return new Conversation(List.of(transfers))
                .served(evidence)
                .map(served -> served.protocol() + ": " + served.text().summary()
                        + (served.others().isEmpty()
                                ? ""
                                : " +" + served.others().size()))
                .orElse("none");
    }

    private static String summary(Transfer... transfers) {
        return summary("", transfers);
    }

    private static RequestText text(Transfer... transfers) {
        return new Conversation(List.of(transfers)).served("").orElseThrow().text();
    }

    @Test
    void aRequestIsTheSameWhereverTheReadsDivideIt() {
        for (String request : List.of(GET, POST, CHUNKED, RESP, QUERY, BIND, STARTUP)) {
            for (int at = 1; at < request.length(); at++) {
                assertThat(text(in(request.substring(0, at)), in(request.substring(at))))
                        .isEqualTo(text(in(request)));
            }
        }
    }

    @Test
    void httpHasItsHeadersBodyAndTrace() {
        RequestText post = text(in(GET), out(OK), in(POST));
        assertThat(post.summary()).isEqualTo("POST /a");
        assertThat(post.traceparent()).isEqualTo(TRACE);
        assertThat(post.headers()).contains("Cookie: <hidden>", "content-length: 22");
        assertThat(post.body()).isEqualTo("\"GET /body HTTP/1.1\\r\\n\\r\\n\"");
        assertThat(text(in(CHUNKED)).body()).isEqualTo("\"id=0123456789\"");
        assertThat(text(in(POST.substring(0, POST.length() - 19))).body()).isEqualTo("\"GET\"...");
        assertThat(summary(cut(GET, 10))).isEqualTo("http: GET /price...");
        assertThat(summary(in("GET /\033[2J\"\u00e9 HTTP/1.0\n"))).isEqualTo("http: GET /\\x1b[2J\\\"\\xe9");
    }

    @Test
    void aBodyBelongsToItsHeadAlsoAfterAnInterimAnswerOrLostBytes() {
        int body = POST.indexOf("GET /body");
        assertThat(summary(in(POST.substring(0, body)), out("HTTP/1.1 100 Continue\r\n\r\n"), in(POST.substring(body))))
                .isEqualTo("http: POST /a");
        assertThat(summary(cut(POST, body + 2), out(OK), in(GET))).isEqualTo("http: GET /price?id=7");
        assertThat(summary(cut(CHUNKED, 50), out(OK), in(GET))).isEqualTo("http: GET /price?id=7");
        assertThat(summary(in("the end of a body"), out(OK), in(GET))).isEqualTo("http: GET /price?id=7");
        assertThat(summary(in(GET), out(OK), in("something else"))).isEqualTo("none");
    }

    @Test
    void ofPipelinedRequestsItIsTheFirstUnansweredUnlessTheFailureNamesAnother() {
        Transfer all = in(GET + CHUNKED + POST);
        assertThat(summary(all)).isEqualTo("http: GET /price?id=7 +2");
        assertThat(summary(all, out(OK))).isEqualTo("http: PUT /b +1");
        assertThat(summary(all, out(OK + OK), out(OK))).isEqualTo("http: POST /a");
        assertThat(summary("bad number '0123456789'", all)).isEqualTo("http: PUT /b +2");
        assertThat(summary("no key q", in(RESP + RESP.replace("k\r", "q\r"))))
                .isEqualTo("resp: SET q \"two words\" +1");
    }

    @Test
    void resp() {
        assertThat(summary(in(RESP))).isEqualTo("resp: SET k \"two words\"");
        assertThat(summary(cut(RESP, 27))).isEqualTo("resp: SET k two...");
        assertThat(summary(cut(RESP, 13))).isEqualTo("resp: SET ...");
    }

    @Test
    void credentialsAreHidden() {
        Stream.of(
                        "auth s3",
                        "AUTH s3 s3",
                        "HELLO 3 AUTH s3 s3",
                        "MIGRATE h 1 k 0 5 AUTH2 s3 s3",
                        "CONFIG SET requirepass s3",
                        "ACL SETUSER ann s3",
                        "SET auth plain")
                .forEach(command -> {
                    String[] words = command.split(" ", -1);
                    StringBuilder input = new StringBuilder("*" + words.length + "\r\n");
                    Stream.of(words).forEach(word -> input.append("$" + word.length() + "\r\n" + word + "\r\n"));
                    assertThat(summary(in(input.toString()))).isEqualTo("resp: " + command.replace("s3", "<hidden>"));
                });
        assertThat(text(in("GET / HTTP/1.1\r\nX-Auth-Token: s3\r\n s3\r\nX-Amz-Security-Token: s3\r\nHost: a\r\n\r\n"))
                        .headers())
                .containsExactly("X-Auth-Token: <hidden>", "X-Amz-Security-Token: <hidden>", "Host: a");
        assertThat(RequestText.unparsed("x".repeat(300))).isEqualTo('"' + "x".repeat(200) + "\"...");
    }

    @Test
    void postgresql() {
        assertThat(summary(in(QUERY))).isEqualTo("postgresql: SELECT \"a\" FROM t");
        assertThat(summary(in(message('Q', "END\0")))).isEqualTo("postgresql: END");
        assertThat(summary(cut(QUERY, 8))).isEqualTo("postgresql: SEL...");
        assertThat(summary(cut(QUERY, 11))).isEqualTo("postgresql: SELECT...");
        assertThat(summary(in(STARTUP))).isEqualTo("postgresql: startup user=ann database=shop");
        assertThat(summary(in(STARTUP), out("R"), in(PARSE), out("1"), in(BIND)))
                .isEqualTo("postgresql: SELECT $1, $2 with $1=\"ann\", $2=NULL");
        String password = message('p', "s3\0");
        assertThat(summary(in(password))).isEqualTo("postgresql: authenticate");
        assertThat(summary(in(STARTUP), out("R"), in(password.substring(0, 6)))).isEqualTo("postgresql: authenticate");
        assertThat(summary(in(STARTUP), out("R"), in(password), out("R"), in(QUERY)))
                .isEqualTo("postgresql: SELECT \"a\" FROM t");
        assertThat(summary(in(BIND))).startsWith("postgresql: bind the prepared statement \"s1\" with $1=");
        assertThat(text(in(message('Q', "SELECT 1 /*traceparent='" + TRACE + "'*/\0")))
                        .traceparent())
                .isEqualTo(TRACE);
    }

    @Test
    void whatOnlyResemblesAProtocolIsNone() {
        assertThat(Stream.of("", "GET key\r\n", "GET /key", "PUT 5 23\n", "QUIT now\r\n", "*2\r\n:1\r\n:2\r\n"))
                .allSatisfy(input -> assertThat(summary(in(input))).isEqualTo("none"));
    }

    @Test
    void cipherTextIsNoRequestWhateverItResembles() {
        for (String resembling : List.of(GET, RESP, QUERY, message('p', "s3\0"))) {
            Transfer header = in("\27\3\3\0" + (char) resembling.length());
            assertThat(new Conversation(List.of(header, in(resembling))).isEncrypted())
                    .isTrue();
            assertThat(summary(header, in(resembling))).isEqualTo("none");
        }
    }

    @Test
    void binaryInputThatBeginsWithALetterAndALengthIsNone() {
        Random random = new Random(1);
        byte[] noise = new byte[1000];
        for (char kind : "QPBp".toCharArray()) {
            for (int round = 0; round < 200; round++) {
                random.nextBytes(noise);
                assertThat(summary(in(kind + "\0" + new String(noise, StandardCharsets.ISO_8859_1))))
                        .isEqualTo("none");
            }
        }
        String mysqlPrepare = "p\0\0\0\26SELECT " + "a".repeat(104);
        assertThat(summary(in(mysqlPrepare.substring(0, 30)))).isEqualTo("none");
    }

    @Test
    void anyDamagedOrCutRequestGivesPrintableText() {
        Random random = new Random(1);
        for (String input : List.of(GET, POST, CHUNKED, RESP, QUERY, PARSE + BIND, STARTUP)) {
            for (int round = 0; round < 3000; round++) {
                char[] damaged = input.toCharArray();
                damaged[random.nextInt(damaged.length)] = (char) random.nextInt(256);
                List<String> shown = new ArrayList<>();
                new Conversation(List.of(cut(new String(damaged), random.nextInt(damaged.length + 1))))
                        .served("")
                        .ifPresent(served -> {
                            shown.addAll(served.text().headers());
                            shown.add(served.text().summary() + served.text().body());
                        });
                assertThat(String.join("", shown)).matches("[ -~]*");
            }
        }
    }
}

package dev.forensics.record.crash;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TracebackTest {
    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            Traceback (most recent call last):~  File "a.py", line 3, in f~    g()~shop.Sold: no: tea~bye~ # shop.Sold: no: tea # a.py", line 3
            e 9, in e~    f()~  File "a.py", line 3, in f~    g()~KeyboardInterrupt~ # KeyboardInterrupt # a.py", line 3
            + Exception Group Traceback (most recent call last):~  |   File "a.py", line 3, in f~  | ExceptionGroup: two~ # ExceptionGroup: two # a.py", line 3
            panic: no tea~~goroutine 1 [running]:~main.f()~\t/a.go:3 +0x1d~ # panic: no tea # /a.go:3
            thread 'main' panicked at 'no tea', a.rs:3:5~ # panic: no tea # a.rs:3
            thread 'main' panicked at a.rs:3:5:~no tea~note: run with~ # panic: no tea # a.rs:3
            Exception in thread "main" a.SoldException: no tea~\tat A.f(A.java:3)~ # a.SoldException: no tea # A.f(A.java:3)
            ~TypeError [ERR_X]: no tea~    at f (/a.js:3:5)~ # TypeError: no tea # f (/a.js:3:5)
            """)
    void theTypeTheMessageAndThePlaceAreRead(String text, String headline, String place) {
        Traceback traceback = Traceback.lastIn(text.replace('~', '\n')).orElseThrow();
        assertThat(traceback.printed().headline()).isEqualTo(headline);
        assertThat(traceback.places()).containsExactly(place);
    }

    @Test
    void otherOutputIsNoTraceback() {
        assertThat(Traceback.lastIn("error: no tea\n")).isEmpty();
    }
}

package dev.forensics.report.language.v8;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class JsSourceTest {
    @Test
    void parametersAreNamedWithoutTheirDefaultsAndComments() {
        assertThat(JsSource.parameters("(a, /* x, y */ b = f(1, ')'), { c, d } = {}, // )\n ...rest) { g(z); }"))
                .containsExactly("a", "b", "{ c, d }", "...rest");
        assertThat(JsSource.parameters("async item => f(other)")).containsExactly("item");
        assertThat(JsSource.parameters("async (one,) => 1")).containsExactly("one");
        assertThat(JsSource.parameters("(cut, off")).isEmpty();
    }

    @Test
    void onlyTheVariableOfAnOpenCatchClauseIsPassedOn() {
        String inClause = "() { try { f(); } catch (e) { if (x) { log('}'); ";
        assertThat(JsSource.passesOnCaught(inClause, "throw e; }")).isTrue();
        assertThat(JsSource.passesOnCaught(inClause, "reject(e); }")).isTrue();
        assertThat(JsSource.passesOnCaught(inClause, "throw e.cause; }")).isFalse();
        assertThat(JsSource.passesOnCaught(inClause, "throw other; }")).isFalse();
        assertThat(JsSource.passesOnCaught(inClause + "} } const e = g(); ", "throw e;"))
                .isFalse();
    }

    @Test
    void aModulesUrlBecomesItsPath() {
        assertThat(JsSource.path("file:///srv/a%20b+c.mjs")).isEqualTo("/srv/a b+c.mjs");
        assertThat(JsSource.path("file:///srv/100%")).isEqualTo("file:///srv/100%");
        assertThat(JsSource.path("node:events")).isEqualTo("node:events");
    }
}
